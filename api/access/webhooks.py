"""The two ways in which a webhook's sender may sign a delivery. Callbacks use the first."""

import base64
import hashlib
import hmac
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from api.access.roles import unauthorized

TOLERANCE_S = 300
_SHORTEST_SECRET = 16


class Signed(NamedTuple):
    """What a delivery's headers say. None of it is to be believed yet."""

    macs: list[str]
    prefix: str = ""
    """It was signed together with the body."""
    message_id: str | None = None


class Scheme(Protocol):
    def key(self, secret: str) -> bytes: ...
    def read(self, headers: Mapping[str, str], now: float) -> Signed: ...
    def spell(self, mac: bytes) -> str: ...


class StandardWebhooks:
    def key(self, secret: str) -> bytes:
        text = secret.removeprefix("whsec_")
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)

    def read(self, headers: Mapping[str, str], now: float) -> Signed:
        message_id = _header(headers, "webhook-id", r"[^.]{1,255}")
        sent_at = _header(headers, "webhook-timestamp", r"[0-9]{1,12}")
        if abs(now - int(sent_at)) > TOLERANCE_S:
            raise unauthorized(f"`webhook-timestamp` is more than {TOLERANCE_S} s from now.")
        macs = _header(headers, "webhook-signature", r".+").split()
        return Signed(macs, _prefix(message_id, sent_at), message_id)

    def sign(
        self, keys: Iterable[bytes], message_id: str, now: float, body: bytes
    ) -> dict[str, str]:
        """Gives the headers that `read` reads."""
        sent_at = str(int(now))
        macs = _macs(self, keys, _prefix(message_id, sent_at), body)
        return {
            "webhook-id": message_id,
            "webhook-timestamp": sent_at,
            "webhook-signature": " ".join(macs),
        }

    def spell(self, mac: bytes) -> str:
        return f"v1,{base64.b64encode(mac).decode()}"


class GitHub:
    """It signs the body alone. Its delivery id is unsigned, and so cannot tell a replay."""

    def key(self, secret: str) -> bytes:
        return secret.encode()

    def read(self, headers: Mapping[str, str], now: float) -> Signed:
        return Signed([_header(headers, "x-hub-signature-256", r"sha256=[0-9a-f]{64}")])

    def spell(self, mac: bytes) -> str:
        return f"sha256={mac.hex()}"


SCHEMES: dict[str, Scheme] = {"standard": StandardWebhooks(), "github": GitHub()}


@dataclass(frozen=True)
class Webhook:
    flow: str
    scheme: Scheme
    keys: tuple[bytes, ...] = field(repr=False)
    """Several, while one replaces another."""

    def __post_init__(self) -> None:
        check_keys(self.keys)

    def verify(self, signed: Signed, body: bytes) -> str:
        """Gives the delivery's idempotency key, which is made only of what was signed."""
        true = _macs(self.scheme, self.keys, signed.prefix, body)
        if not any(_is_among(mac, signed.macs) for mac in true):
            raise unauthorized("The signature does not match.")
        return signed.message_id or hashlib.sha256(body).hexdigest()


def check_keys(keys: Iterable[bytes]) -> None:
    if min(map(len, keys)) < _SHORTEST_SECRET:
        raise ValueError(f"it has fewer than {_SHORTEST_SECRET} bytes")


def _prefix(message_id: str, sent_at: str) -> str:
    return f"{message_id}.{sent_at}."


def _macs(scheme: Scheme, keys: Iterable[bytes], prefix: str, body: bytes) -> list[str]:
    message = prefix.encode("latin-1") + body
    return [scheme.spell(hmac.digest(key, message, "sha256")) for key in keys]


def _is_among(mac: str, claimed: Iterable[str]) -> bool:
    return any(hmac.compare_digest(mac.encode(), it.encode()) for it in claimed)


def _header(headers: Mapping[str, str], name: str, pattern: str) -> str:
    if not re.fullmatch(pattern, value := headers.get(name, "")):
        raise unauthorized(f"The header `{name}` is missing or malformed.")
    return value
