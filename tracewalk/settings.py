"""What an operator sets, as `TRACEWALK_*` environment variables."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from tracewalk.errors import CommandError


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRACEWALK_", env_ignore_empty=True, frozen=True, use_attribute_docstrings=True
    )

    adapters: Path | None = None
    """The adapters file, as `--adapters`."""
    data_dir: Path = Path(".tracewalk")
    """Holds the embedded database, its blobs and the state of `dev`'s Temporal server."""
    database_url: SecretStr | None = None
    """A `postgresql://` URL. Without it, SQLite in the data folder."""
    temporal_address: str | None = None
    """`host:port` of a Temporal server. Without it, `dev` starts one."""
    temporal_namespace: str = "default"
    """If it lacks Tracewalk's search attributes, the error gives the command that adds them."""
    temporal_ui_url: str | None = None
    """For links to runs. Its origin may call the codec endpoint. `dev` sets it for its server."""
    temporal_tls: bool | None = None
    """By default, on if any certificate or an API key is given."""
    temporal_tls_ca: Path | None = None
    """The authority of Temporal's certificate. Without it, the system's."""
    temporal_tls_cert: Path | None = None
    """A client certificate, for mutual TLS."""
    temporal_tls_key: Path | None = None
    """That certificate's private key."""
    temporal_tls_server_name: str | None = None
    """The name in Temporal's certificate, if it is not the address's."""
    temporal_api_key: SecretStr | None = None
    """Sent to Temporal as a bearer token."""
    temporal_binary: Path | None = None
    """The Temporal CLI that `dev` starts. Without it, the one on PATH, else a fetched one."""
    task_queue: str = "tracewalk"
    """The same for the API and its workers."""
    drain_seconds: float = Field(65, ge=0)
    """How long a stopping worker lets calls in flight finish."""
    audit_key: Path | None = None
    """The file of the key that signs the audit log. `dev` makes one in the data folder."""
    idempotency_days: float = Field(90, gt=0, le=36_500)
    """How long an `Idempotency-Key` goes on naming its run."""
    encryption_keys: SecretStr | None = None
    """`id:base64` pairs, with commas between. The first encrypts, and all decrypt."""
    temporal_business_keys: bool | None = None
    """Whether business keys become a search attribute. By default, only without encryption."""
    public_url: str | None = None
    """Where people reach the canvas, for sign-in and for links. Under `dev`, its own address."""
    log_format: Literal["json", "text"] | None = None
    """`json` or `text`. By default `json`, except under `dev`."""
    metrics_port: int | None = Field(None, ge=1, le=65_535)
    """The port on which a `worker` serves its metrics. Without it, it serves none."""
    metrics_host: str = "127.0.0.1"
    """The address on which a `worker` serves its metrics."""
    oidc_issuer: str | None = None
    """Exactly as in a token's `iss`."""
    oidc_audience: str | None = None
    """What a bearer token's `aud` must name."""
    oidc_client_id: str | None = None
    """For the canvas's sign-in."""
    oidc_client_secret: SecretStr | None = None
    """Leave it out for a public client."""
    oidc_scopes: str = "openid profile email"
    """What the canvas asks for."""
    oidc_roles_claim: str = "roles"
    """The claim that holds roles: a name, or a path such as `realm_access.roles`."""
    oidc_flows_claim: str = "flows"
    """The claim that lists the flows that a runner may start."""
    oidc_roles: str | None = None
    """`value=role` pairs, with commas between. Without it, `tracewalk-<role>` grants each role."""
    session_hours: float = Field(8, gt=0, le=24 * 90)
    """How long a sign-in to the canvas lasts."""
    webhooks: Path | None = None
    """The webhooks file."""

    @property
    def audit_key_file(self) -> Path:
        return self.audit_key or self.data_dir / "audit-key.pem"

    @field_validator("database_url")
    @classmethod
    def _is_postgres(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgresql://", "postgres://")):
            raise ValueError("should start with postgresql://")
        return url


def read_settings(**flags: Any) -> Settings:
    """A flag that was given wins over the environment."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        faults = [f"TRACEWALK_{str(it['loc'][0]).upper()}: {it['msg']}." for it in error.errors()]
        raise CommandError("\n".join(faults)) from None
