"""The keys that encrypt a run's data in Temporal and in the blob store, with AES-256-GCM."""

import base64
import hmac
import os
import re
from datetime import UTC, datetime

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_KEY_BYTES = 32
_SALT_BYTES = 24
_NONCE = bytes(12)
_ENTRY = re.compile(r"([A-Za-z0-9_.-]{1,40}):([A-Za-z0-9+/]{43}=)")


class MissingKey(Exception):
    """Its text names no secret, and is left readable in Temporal."""


def new_entry() -> str:
    """A random key under an id of its own, as `Keyring.parse` reads it."""
    key_id = f"{datetime.now(UTC):%Y%m%d}-{os.urandom(2).hex()}"
    return f"{key_id}:{base64.b64encode(os.urandom(_KEY_BYTES)).decode()}"


class Keyring:
    """The first key encrypts, and all of them decrypt. An empty one does neither.

    Each message has a key of its own, derived with a random salt. Random nonces under one key
    would be safe for only 2**32 messages, which a busy installation writes in weeks.
    """

    def __init__(self, keys: dict[str, bytes] | None = None) -> None:
        self._keys = keys or {}
        self.current = next(iter(self._keys), "")
        """The id of the key that encrypts."""

    def __bool__(self) -> bool:
        return bool(self._keys)

    @classmethod
    def parse(cls, text: str) -> "Keyring":
        """Reads `id:base64,id:base64`. An error never quotes the text."""
        keys: dict[str, bytes] = {}
        for number, entry in enumerate(text.split(","), 1):
            if not (match := _ENTRY.fullmatch(entry.strip())):
                raise ValueError(f"key {number} should be an id, a colon and 32 bytes in base64")
            if match[1] in keys:
                raise ValueError(f"two keys have the id {match[1]}")
            keys[match[1]] = base64.b64decode(match[2])
        return cls(keys)

    def encrypt(self, data: bytes, owner: bytes) -> bytes:
        """It can be decrypted only for the same `owner`."""
        salt = os.urandom(_SALT_BYTES)
        return salt + self._cipher(self.current, salt).encrypt(_NONCE, data, owner)

    def decrypt(self, key_id: str, data: bytes, owner: bytes) -> bytes:
        if key_id not in self._keys:
            raise MissingKey(f"TRACEWALK_ENCRYPTION_KEYS has no key {key_id[:40]!r}.")
        try:
            cipher = self._cipher(key_id, data[:_SALT_BYTES])
            return cipher.decrypt(_NONCE, memoryview(data)[_SALT_BYTES:], owner)
        except InvalidTag:
            raise MissingKey(
                f"The key {key_id!r} in TRACEWALK_ENCRYPTION_KEYS does not open this data. "
                "Another key had that id, or the data was altered."
            ) from None

    def name_for(self, data: bytes, owner: bytes) -> str:
        """The same each time, but no help in guessing the data or in matching two owners'."""
        return hmac.digest(self._derive(self.current, b"name", owner), data, "sha256").hex()

    def _cipher(self, key_id: str, salt: bytes) -> AESGCM:
        return AESGCM(self._derive(key_id, b"data", salt))

    def _derive(self, key_id: str, purpose: bytes, context: bytes) -> bytes:
        return hmac.digest(self._keys[key_id], purpose + context, "sha256")
