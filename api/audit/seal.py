"""Gives committed events their positions, chains them and signs the result.

Ids commit out of order, so the sealer looks for rows with no position, never for higher ids.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from pydantic import ValidationError
from sqlmodel import Session, col, func, select, update

from api.audit.canonical import NO_HASH, instant, link, spliced
from api.audit.events import Kind, record_event
from api.audit.keys import Keys
from api.audit.lines import Checkpoint
from api.audit.tables import CheckpointRow, EventRow
from api.audit.tree import HASH_BYTES, Frontier, Span, subtrees
from api.store.database import Lock, take_lock
from dagdefs import limits

_BATCH_EVENTS = 1_000
_BATCH_BYTES = limits.MIB
_PLAIN = (
    "kind",
    "at",
    "actor",
    "request_id",
    "execution_id",
    "flow",
    "version",
    "digest",
    "status",
    "failed_node",
    "error_code",
    "plan_hash",
)
_ENCODED = ("detail", "part_hashes", "composite_trace")


class SealBroken(Exception):
    """The stored log is not the one that was signed, so signing more would vouch for a forgery."""


def sealed_form(columns: Mapping[Any, Any]) -> bytes:
    """Made from the columns that readers use, so that a change to any of them shows."""
    plain = {name: columns[name] for name in _PLAIN if columns[name] is not None}
    encoded = {name: columns[name].encode() for name in _ENCODED if columns[name] is not None}
    return spliced(plain | {"at": instant(columns["at"])}, **encoded)


def batch_of(session: Session, condition: Any, order: Any) -> Sequence[sa.Row[Any]]:
    """The first events in this order, as many as memory should hold at once."""
    sizes = select(EventRow.id, EventRow.size).where(condition).order_by(order)
    ids, room = [], _BATCH_BYTES
    for event_id, size in session.exec(sizes.limit(_BATCH_EVENTS)):
        ids.append(event_id)
        if (room := room - size) <= 0:
            break
    query = sa.select(EventRow).where(col(EventRow.id).in_(ids)).order_by(order)
    return session.connection().execute(query).all()


def has_unsealed(session: Session) -> bool:
    unsealed = select(func.count()).where(col(EventRow.position).is_(None))
    return session.exec(unsealed).one() > 0


def seal_batch(session: Session, keys: Keys) -> tuple[Checkpoint | None, int]:
    """Gives the newest checkpoint, and the id of the last event that it sealed, or else 0."""
    take_lock(session, Lock.SEAL)
    last = latest_checkpoint(session)
    frontier, previous = resume(session, last, keys)
    if last and last.key != keys.current:
        record_event(session, Kind.ROTATE_KEY, None, old_key=last.key, new_key=keys.current)
        session.flush()
    # The `+ 0` keeps the planner from walking the whole primary key for its order.
    if not (events := batch_of(session, col(EventRow.position).is_(None), col(EventRow.id) + 0)):
        return last, 0
    seals = []
    for event in events:
        previous = link(frontier.size + 1, previous, sealed_form(event._mapping))
        hashes = frontier.append(bytes.fromhex(previous))
        seals.append({"event": event.id, "position": frontier.size, "hashes": hashes})
    statement = update(EventRow).where(col(EventRow.id) == sa.bindparam("event"))
    session.connection().execute(statement, seals)
    return add_checkpoint(session, frontier, last, keys), events[-1].id


def add_checkpoint(
    session: Session, frontier: Frontier, last: Checkpoint | None, keys: Keys
) -> Checkpoint:
    checkpoint = Checkpoint.signed(
        keys,
        type="checkpoint",
        size=frontier.size,
        root=frontier.root().hex(),
        at=instant(datetime.now(UTC)),
        previous=last.hash() if last else NO_HASH,
    )
    session.add(CheckpointRow(size=checkpoint.size, signed=checkpoint.encoded().decode()))
    return checkpoint


def latest_checkpoint(session: Session) -> Checkpoint | None:
    query = select(CheckpointRow.signed).order_by(col(CheckpointRow.size).desc()).limit(1)
    try:
        return next(map(Checkpoint.model_validate_json, session.exec(query)), None)
    except ValidationError:
        raise SealBroken("The last checkpoint cannot be read.") from None


def subtree_roots(session: Session, spans: Sequence[Span]) -> list[list[bytes]]:
    """For each span, those of its full subtrees."""
    ends = {end for span in spans for end, _ in subtrees(span)}
    query = select(EventRow.position, EventRow.hashes).where(col(EventRow.position).in_(ends))
    stored = dict(session.exec(query).all())
    return [[hash_at(stored.get(end), height) for end, height in subtrees(span)] for span in spans]


def hash_at(hashes: bytes | None, height: int = 0) -> bytes:
    """Zeros where it has been removed, which no check accepts."""
    return (hashes or b"")[height * HASH_BYTES :][:HASH_BYTES].ljust(HASH_BYTES, b"\0")


def resume(session: Session, last: Checkpoint | None, keys: Keys) -> tuple[Frontier, str]:
    """Where the last checkpoint left off, once the stored hashes are shown to agree with it."""
    size = last.size if last else 0
    if (session.exec(select(func.max(EventRow.position))).one() or 0) != size:
        raise SealBroken(f"The log does not end at its last checkpoint, of {size} records.")
    if last is None:
        return Frontier(), NO_HASH
    if last.key not in keys.public or not last.is_genuine():
        raise SealBroken(f"The last checkpoint is not signed by a key in the key file: {last.key}.")
    roots, [leaf] = subtree_roots(session, [(0, size), (size - 1, size)])
    if (frontier := Frontier(size, roots)).root().hex() != last.root:
        raise SealBroken(f"The log's first {size} records are not those that were signed.")
    return frontier, leaf.hex()
