"""Writes the log, or one run with its proof, as JSON Lines."""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlmodel import Session, col, func, select

from api.archive.tables import PartRow, PlanRow
from api.audit.canonical import NO_HASH, digest, spliced
from api.audit.keys import Keys
from api.audit.lines import End, Header
from api.audit.parts import Part
from api.audit.seal import SealBroken, batch_of, hash_at, seal_batch, sealed_form, subtree_roots
from api.audit.sealer import Sealer
from api.audit.tables import CheckpointRow, EventRow
from api.audit.tree import root_of, siblings
from api.store.database import Database

Event = sa.Row[Any]


async def export_log(database: Database, sealer: Sealer) -> AsyncIterator[bytes]:
    """A broken log is exported as it stands, so that the verifier can say where it broke."""
    keys = sealer.key_file.read()
    log = _Log()
    yield _header(keys, None)
    while True:
        log.size, fault = await _seal(database, sealer)
        log.met_erasure = False
        while log.position < log.size:
            yield await database.read(log.next_page)
        # Data may have been erased since the seal, and the export must then reach that event too.
        if fault or not log.met_erasure:
            break
    yield _end(keys, request_id=None, positions=None, checkpoint=log.checkpoint, fault=fault)


def export_run(session: Session, keys: Keys, request_id: str) -> bytes:
    """Sealing takes the lock that erasing needs, so what is read here belongs together."""
    query = sa.select(EventRow).where(col(EventRow.request_id) == request_id)
    while True:
        checkpoint, _ = seal_batch(session, keys)
        events = session.connection().execute(query).all()
        if checkpoint and all(event.position for event in events):
            break
    records, parts = _Records(), _parts_of(session, events)
    lines = [
        records.line(session, event, parts[event.id], _links(session, event, checkpoint.size))
        for event in sorted(events, key=lambda event: event.position)
    ]
    positions = sorted(event.position for event in events)
    end = _end(
        keys, request_id=request_id, positions=positions, checkpoint=checkpoint.hash(), fault=None
    )
    return b"".join([_header(keys, request_id), checkpoint.encoded() + b"\n", *lines, end])


def _links(session: Session, event: Event, size: int) -> dict[str, Any]:
    [previous] = subtree_roots(session, [(max(event.position - 2, 0), event.position - 1)])
    covering = select(CheckpointRow).where(CheckpointRow.size >= event.position)
    first = session.exec(covering.order_by(col(CheckpointRow.size)).limit(1)).one()
    return {
        "previous": previous[0].hex() if previous else NO_HASH,
        "proof": _proof(session, event.position, size),
        "first_seal": {
            "checkpoint": json.loads(first.signed),
            "proof": _proof(session, event.position, first.size),
        },
    }


def _proof(session: Session, position: int, size: int) -> list[str]:
    return [root_of(roots).hex() for roots in subtree_roots(session, siblings(position, size))]


async def _seal(database: Database, sealer: Sealer) -> tuple[int, str | None]:
    try:
        checkpoint = await sealer.seal()
    except SealBroken as error:
        last = select(func.max(EventRow.position))
        return await database.read(lambda session: session.exec(last).one()) or 0, str(error)
    return checkpoint.size if checkpoint else 0, None


class _Records:
    def __init__(self) -> None:
        self._plans_told: set[str | None] = {None}

    def line(
        self, session: Session, event: Event, parts: dict[str, bytes], links: dict[str, Any]
    ) -> bytes:
        plain = {"type": "record", "position": event.position, "hash": hash_at(event.hashes).hex()}
        members = b",".join(b'"%s":%s' % (name.encode(), part) for name, part in parts.items())
        line = spliced(
            plain | links,
            event=sealed_form(event._mapping),
            plan=self._plan(session, event.plan_hash),
            parts=b"{%s}" % members if parts else None,
        )
        return line + b"\n"

    def _plan(self, session: Session, plan_hash: str | None) -> bytes | None:
        if plan_hash in self._plans_told:
            return None
        self._plans_told.add(plan_hash)
        return session.exec(select(PlanRow.data).where(PlanRow.hash == plan_hash)).first()


class _Log:
    """Pages through the log, each page in a transaction of its own."""

    def __init__(self) -> None:
        self.position = 0
        self.size = 0
        self.checkpoint = NO_HASH
        self.met_erasure = False
        self._previous = NO_HASH
        self._records = _Records()

    def next_page(self, session: Session) -> bytes:
        position = col(EventRow.position)
        events = batch_of(session, position.between(self.position + 1, self.size), position)
        end = events[-1].position if events else self.size
        parts, checkpoints = _parts_of(session, events), self._checkpoints(session, end)
        lines = []
        for event in events:
            links = {"previous": self._previous}
            lines.append(self._records.line(session, event, parts[event.id], links))
            self._previous = hash_at(event.hashes).hex()
            self.met_erasure |= bool(event.part_hashes) and not parts[event.id]
            if signed := checkpoints.get(event.position):
                lines.append(signed.encode() + b"\n")
                self.checkpoint = digest(signed.encode())
        self.position = end
        return b"".join(lines)

    def _checkpoints(self, session: Session, end: int) -> dict[int, str]:
        within = col(CheckpointRow.size).between(self.position + 1, end)
        return dict(
            session.exec(select(CheckpointRow.size, CheckpointRow.signed).where(within)).all()
        )


def _parts_of(session: Session, events: Sequence[Event]) -> dict[int, dict[str, bytes]]:
    """Never the unmasked ones."""
    query = select(PartRow.event_id, PartRow.name, PartRow.salt, PartRow.data).where(
        col(PartRow.event_id).in_([event.id for event in events]),
        col(PartRow.name).in_([part.value for part in Part]),
    )
    parts: dict[int, dict[str, bytes]] = defaultdict(dict)
    for event_id, name, salt, data in session.exec(query):
        parts[event_id][name] = spliced({"salt": salt.hex()}, data=data)
    return parts


def _header(keys: Keys, request_id: str | None) -> bytes:
    header = Header(
        type="export", format="tracewalk-audit/1", request_id=request_id, key=keys.current
    )
    return header.encoded() + b"\n"


def _end(keys: Keys, **fields: Any) -> bytes:
    return End.signed(keys, type="end", **fields).encoded() + b"\n"
