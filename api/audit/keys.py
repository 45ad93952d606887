"""The Ed25519 keys that sign the log. Their file holds the private key in use, and then the public
halves of all before it.
"""

import contextlib
import functools
import os
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

_PEM = serialization.Encoding.PEM
_PUBLIC_BLOCK = re.compile(rb"-----BEGIN PUBLIC KEY-----[^-]+-----END PUBLIC KEY-----")


class BadKey(Exception):
    pass


@dataclass(frozen=True)
class Keys:
    private: Ed25519PrivateKey
    public: tuple[str, ...]
    """In hex, newest first."""

    @property
    def current(self) -> str:
        return self.public[0]

    def public_pem(self) -> bytes:
        form = serialization.PublicFormat.SubjectPublicKeyInfo
        return b"".join(public_key(key).public_bytes(_PEM, form) for key in self.public)


def public_key(key: str) -> Ed25519PublicKey:
    return Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))


def public_keys_in(pem: bytes) -> list[str]:
    try:
        keys = [serialization.load_pem_public_key(block) for block in _PUBLIC_BLOCK.findall(pem)]
    except (ValueError, UnsupportedAlgorithm):
        raise BadKey("A public key in it cannot be read.") from None
    return [key.public_bytes_raw().hex() for key in keys if isinstance(key, Ed25519PublicKey)]


class KeyFile:
    def __init__(self, path: Path, is_own: bool = False) -> None:
        """Only our own is made unasked. An operator's that is missing is a mistake to report."""
        self.path = path
        self._is_own = is_own

    def prepare(self) -> None:
        if self._is_own:
            self.create()
        self.read()

    def read(self) -> Keys:
        """Afresh each time, so that a rotation needs no restart."""
        try:
            return _parse(self.path.read_bytes())
        except OSError as error:
            raise BadKey(f"Cannot read the audit key {self.path}: {error.strerror}.") from None
        except (ValueError, TypeError, UnsupportedAlgorithm, BadKey):
            raise BadKey(f"{self.path} is not an unencrypted Ed25519 private key in PEM.") from None

    def create(self) -> None:
        """Of several processes that try at once, one wins, and all use its key."""
        if not self.path.exists():
            with self._draft(b"") as draft, contextlib.suppress(FileExistsError):
                self.path.hardlink_to(draft)

    def rotate(self) -> None:
        """The old private key is dropped. What it signed still verifies."""
        with self._draft(self.read().public_pem()) as draft:
            draft.replace(self.path.resolve())

    @contextlib.contextmanager
    def _draft(self, earlier: bytes) -> Iterator[Path]:
        form, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        pem = Ed25519PrivateKey.generate().private_bytes(_PEM, form, plain) + earlier
        home = self.path.resolve().parent
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=home) as folder:
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:  # Mode 0600.
                    draft.write(pem)
                    draft.flush()
                    os.fsync(draft.fileno())
                yield Path(draft.name)
        except OSError as error:
            raise BadKey(f"Cannot write the audit key {self.path}: {error.strerror}.") from None


@functools.lru_cache(maxsize=4)
def _parse(pem: bytes) -> Keys:
    private = serialization.load_pem_private_key(pem, None)
    if not isinstance(private, Ed25519PrivateKey):
        raise TypeError
    current = private.public_key().public_bytes_raw().hex()
    return Keys(private, tuple(dict.fromkeys([current, *public_keys_in(pem)])))
