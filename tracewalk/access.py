"""From the operator's settings to the credentials that `serve` accepts."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from api.access.credentials import Credentials
from api.access.keys import live_keys
from api.access.oidc import OidcConfig, Provider, require_tls
from api.access.roles import Role
from api.access.webhooks import SCHEMES, Webhook
from api.store.database import Database
from dagdefs.definition import FlowName
from dagdefs.model import Model
from dagdefs.reading import read_document
from tracewalk.definitions import problems_in
from tracewalk.errors import CommandError
from tracewalk.files import read_file
from tracewalk.settings import Settings

_NO_AUTHENTICATION = (
    "Nobody could sign in, and `serve` does not run without authentication. Either make a key with "
    "`tracewalk keys create NAME --role admin`, or set TRACEWALK_OIDC_ISSUER."
)


class _WebhookEntry(Model):
    flow: FlowName
    scheme: Literal["standard", "github"]
    secret_env: Annotated[
        list[Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")]],
        BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
        Field(min_length=1),
    ]


async def read_credentials(settings: Settings, database: Database) -> Credentials:
    provider = _provider(settings)
    webhooks = _webhooks(settings.webhooks) if settings.webhooks else {}
    if provider is None and not await database.read(live_keys):
        raise CommandError(_NO_AUTHENTICATION)
    public_url = settings.public_url and settings.public_url.rstrip("/")
    lifetime = timedelta(hours=settings.session_hours)
    return Credentials(database, provider, webhooks, public_url, lifetime)


def _provider(settings: Settings) -> Provider | None:
    has_a_use = settings.oidc_audience or settings.oidc_client_id
    if settings.oidc_issuer is None and not has_a_use:
        return None
    if settings.oidc_issuer is None or not has_a_use:
        raise CommandError(
            "Set TRACEWALK_OIDC_ISSUER together with TRACEWALK_OIDC_AUDIENCE for bearer tokens, "
            "TRACEWALK_OIDC_CLIENT_ID for the canvas, or both."
        )
    if settings.oidc_client_id and not settings.public_url:
        raise CommandError("Set TRACEWALK_PUBLIC_URL, which the identity provider returns to.")
    if settings.oidc_client_id and "openid" not in settings.oidc_scopes.split():
        raise CommandError("TRACEWALK_OIDC_SCOPES should have `openid` among its words.")
    secret = settings.oidc_client_secret
    config = OidcConfig(
        issuer=_issuer(settings.oidc_issuer),
        audience=settings.oidc_audience,
        client_id=settings.oidc_client_id,
        client_secret=secret.get_secret_value() if secret else None,
        scopes=settings.oidc_scopes,
        roles_claim=settings.oidc_roles_claim,
        flows_claim=settings.oidc_flows_claim,
        role_names=_role_names(settings.oidc_roles),
    )
    return Provider(config)


def _issuer(url: str) -> str:
    try:
        return require_tls(url)
    except ValueError as error:
        raise CommandError(f"TRACEWALK_OIDC_ISSUER {error}.") from None


def _role_names(pairs: str | None) -> dict[str, Role]:
    """A provider's own `admin` is rarely meant for us, so a bare name grants nothing unasked."""
    if pairs is None:
        return {f"tracewalk-{role}": role for role in Role}
    try:
        split = [pair.rsplit("=", 1) for pair in pairs.split(",")]
        return {value.strip(): Role(role.strip()) for value, role in split}
    except ValueError:
        advice = f"should be like `sre=operator,dev=author`. The roles are {', '.join(Role)}"
        raise CommandError(f"TRACEWALK_OIDC_ROLES {advice}.") from None


def _webhooks(path: Path) -> dict[str, Webhook]:
    with problems_in(path):
        written = read_document(read_file(path)).value
    try:
        entries = TypeAdapter(dict[FlowName, _WebhookEntry]).validate_python(written)
    except ValidationError as error:
        faults = (f"{path}: {'.'.join(map(str, it['loc']))}: {it['msg']}." for it in error.errors())
        raise CommandError("\n".join(faults)) from None
    return {name: _webhook(name, entry) for name, entry in entries.items()}


def _webhook(name: str, entry: _WebhookEntry) -> Webhook:
    scheme = SCHEMES[entry.scheme]
    if unset := [variable for variable in entry.secret_env if not os.environ.get(variable)]:
        raise CommandError(f"The webhook `{name}` needs its secret in {unset[0]}.")
    try:
        keys = tuple(scheme.key(os.environ[variable]) for variable in entry.secret_env)
        return Webhook(entry.flow, scheme, keys)
    except ValueError as error:
        raise CommandError(f"The secret of the webhook `{name}` is not usable: {error}.") from None
