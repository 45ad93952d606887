"""The lines of an export: a `Header`, then `Record`s and `Checkpoint`s, then an `End`."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from cryptography.exceptions import InvalidSignature
from pydantic import ConfigDict, Field, StringConstraints, field_validator

from api.audit.canonical import canonical, digest
from api.audit.keys import Keys, public_key
from dagdefs.model import Model
from dagdefs.values import Json

Hash = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Position = Annotated[int, Field(ge=1, lt=2**63)]


class _Line(Model):
    model_config = ConfigDict(strict=True, coerce_numbers_to_str=False)

    def encoded(self) -> bytes:
        return canonical(self.model_dump())


class Signed(_Line):
    type: str
    key: Hash
    """The Ed25519 public key."""
    signature: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{128}$")]
    """Over the canonical form of every other field."""

    @classmethod
    def signed(cls, keys: Keys, **fields: Any) -> Self:
        draft = cls(key=keys.current, signature="0" * 128, **fields)
        return draft.model_copy(update={"signature": keys.private.sign(draft._message()).hex()})

    def is_genuine(self) -> bool:
        """Whether its own key signed it. Whether to trust that key is another matter."""
        try:
            public_key(self.key).verify(bytes.fromhex(self.signature), self._message())
        except InvalidSignature:
            return False
        return True

    def hash(self) -> str:
        return digest(self.encoded())

    def _message(self) -> bytes:
        return canonical(self.model_dump(exclude={"signature"}))


class Checkpoint(Signed):
    """Commits to the first `size` records. Kept elsewhere, it exposes a rewritten log."""

    type: Literal["checkpoint"]
    size: Position
    root: Hash
    at: str
    previous: Hash
    """The hash of the checkpoint before, so that the newest key vouches for the older ones."""

    @field_validator("at")
    @classmethod
    def _is_a_time(cls, at: str) -> str:
        datetime.fromisoformat(at).timestamp()
        return at


class Header(_Line):
    type: Literal["export"]
    format: Literal["tracewalk-audit/1"]
    request_id: str | None
    """Null for the whole log."""
    key: Hash


class SaltedPart(_Line):
    salt: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
    data: Json


class FirstSeal(_Line):
    """The first checkpoint that covered a record, and the record's proof in that."""

    checkpoint: Checkpoint
    proof: list[Hash]


class Record(_Line):
    type: Literal["record"]
    position: Position
    previous: Hash
    hash: Hash
    event: dict[str, Json]
    proof: list[Hash] | None = None
    first_seal: FirstSeal | None = None
    """This and the `proof` are in the export of one run."""
    plan: dict[str, Json] | None = None
    """With the first record that names it."""
    parts: dict[str, SaltedPart] = {}


class End(Signed):
    """Says what the export should hold, so that nothing can be cut from it."""

    type: Literal["end"]
    request_id: str | None
    positions: list[Position] | None
    """Of one run's records."""
    checkpoint: Hash
    """The hash of the last one."""
    fault: str | None
    """Why the server could not seal the log up to now."""


Line = Annotated[Header | Record | Checkpoint | End, Field(discriminator="type")]
