"""What the operator says about an HTTP backend."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator, model_validator

from activities.adapter import AdapterConfig, Milliseconds
from activities.secret import Secret
from dagdefs.calls import AdapterProfile
from dagdefs.headers import FRAMING_HEADERS
from dagdefs.model import Model

GIVE_UP_MS = 24 * 3_600_000
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def is_http_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False


def _check_url(url: Secret) -> Secret:
    if not url.has_variables and not is_http_url(url.root):
        raise ValueError("should be an http:// or https:// URL")
    return url


Url = Annotated[Secret, AfterValidator(_check_url)]


class OAuth2Config(Model):
    """The client credentials grant."""

    token_url: Url
    client_id: Secret
    client_secret: Secret
    scope: str | None = None
    params: dict[str, Secret] = Field(default_factory=dict)
    """More fields for the token request, such as `audience`."""
    credentials_in: Literal["header", "body"] = "header"


class CallbacksConfig(Model):
    """How completion callbacks are sent through the adapter."""

    secrets: tuple[Secret, ...] = Field(min_length=1)
    """Each one signs, so that one can replace another."""
    timeout_ms: Annotated[Milliseconds, Field(le=60_000)] = 15_000
    give_up_ms: Milliseconds = GIVE_UP_MS
    """How long after its first attempt a callback is still tried."""


class HttpConfig(AdapterConfig):
    base_url: Url
    headers: dict[str, Secret] = Field(default_factory=dict)
    """Sent with every call. A flow cannot override them."""
    oauth2: OAuth2Config | None = None
    ca_file: Secret | None = None
    """A PEM file of authorities to trust beside the system's."""
    redirects: Literal["none", "same_origin", "any_origin"] = "none"
    keep_alive_ms: Milliseconds = 1_500
    """How long an idle connection is reused. Common servers close theirs after 2 to 5 s."""
    callbacks: CallbacksConfig | None = None

    def profile(self) -> AdapterProfile:
        return AdapterProfile(kind=self.kind, **{"calls_back": True} if self.callbacks else {})

    @field_validator("headers")
    @classmethod
    def _has_usable_names(cls, headers: dict[str, Secret]) -> dict[str, Secret]:
        for name in headers:
            if not _HEADER_NAME.fullmatch(name):
                raise ValueError("has a key that is not a header name")
            if name.lower() in FRAMING_HEADERS | {"idempotency-key"}:
                raise ValueError(f"cannot set {name}, which is set for each call")
        return headers

    @model_validator(mode="after")
    def _has_one_authorization(self) -> Self:
        if self.oauth2 and "authorization" in map(str.lower, self.headers):
            raise ValueError("cannot have both `oauth2` and an Authorization header")
        return self
