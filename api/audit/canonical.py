"""The bytes that are hashed and signed. They must be the same in any later release."""

import hashlib
import json
from collections.abc import Mapping
from datetime import UTC, datetime

from dagdefs.values import Json

NO_HASH = "0" * 64

_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)


def canonical(value: Json) -> bytes:
    """ASCII JSON with no spaces and its keys in their own order. Any database can hold it."""
    return _ENCODER.encode(value).encode()


def spliced(plain: Mapping[str, Json], **encoded: bytes | None) -> bytes:
    """The canonical form of an object whose last members are in that form already."""
    members = [b',"%s":%s' % (name.encode(), it) for name, it in encoded.items() if it is not None]
    return b"".join([canonical(plain)[:-1], *members, b"}"])


def instant(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def digest(data: bytes, salt: bytes = b"") -> str:
    hashed = hashlib.sha256(salt)
    hashed.update(data)
    return hashed.hexdigest()


def link(position: int, previous: str, event: bytes) -> str:
    """A record's hash, which covers every record before it."""
    return digest(event, b"\0%d %s " % (position, previous.encode()))
