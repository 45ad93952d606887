"""Fills an archive quickly, with copies of real runs' rows, chained and signed as usual."""

import secrets
import uuid
from datetime import timedelta

import sqlalchemy as sa
from sqlmodel import Session, func, select

from api.archive.tables import BranchRow, PartRow, RunRow
from api.audit import seal
from api.audit.canonical import canonical, digest, link
from api.audit.tables import EventRow
from api.store.database import Lock, take_lock

ORIGINAL_KEY = "order-original"
BATCH = 1_000
_APART = timedelta(seconds=20)


class Original:
    def __init__(self, session, request_id):
        def rows(table, condition):
            found = session.connection().execute(sa.select(table).where(condition))
            return [dict(row) for row in found.mappings()]

        [self.run] = rows(RunRow, RunRow.request_id == request_id)
        [self.event] = rows(EventRow, EventRow.execution_id == self.run["execution_id"])
        self.parts = rows(PartRow, PartRow.event_id == self.event["id"])
        self.branches = rows(BranchRow, BranchRow.execution_id == self.run["execution_id"])

    def copy(self, event_id, number, total):
        """It has its own ids, key and salts. The times inside its trace are the original's."""
        earlier = (total - number) * _APART
        times = {name: self.run[name] - earlier for name in ("started_at", "closed_at")}
        key, execution = f"order-{number}", {"execution_id": _id_of(number, 1)}
        names = execution | {"request_id": request_id_of(number), "business_key": key}
        parts = [self._part(part, event_id, key) for part in self.parts]
        hashes = {part["name"]: digest(part["data"], part["salt"]) for part in parts}
        trace = self.event["composite_trace"].replace(self.run["request_id"], names["request_id"])
        event = {"id": event_id, "at": times["closed_at"], "composite_trace": trace}
        event["part_hashes"] = canonical(hashes).decode()
        return {
            EventRow: [self.event | names | event],
            RunRow: [self.run | names | times],
            PartRow: parts,
            BranchRow: [branch | execution | times for branch in self.branches],
        }

    @staticmethod
    def _part(part, event_id, key):
        data = part["data"].replace(ORIGINAL_KEY.encode(), key.encode())
        return part | {"event_id": event_id, "salt": secrets.token_bytes(16), "data": data}


def request_id_of(number):
    return _id_of(number, 0)


def _id_of(number, kind):
    return str(uuid.UUID(int=number << 80 | kind))


def seed(engine, keys, original_of, numbers, total):
    for start in range(numbers.start, numbers.stop, BATCH):
        with Session(engine) as session, session.begin():
            batch = range(start, min(start + BATCH, numbers.stop))
            _seed_batch(session, keys, original_of, batch, total)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql("VACUUM ANALYZE")  # As autovacuum would have, over the months.


def _seed_batch(session, keys, original_of, numbers, total):
    take_lock(session, Lock.SEAL)
    last = seal.latest_checkpoint(session)
    frontier, previous = seal.resume(session, last, keys)
    ids = select(func.nextval("audit_events_id_seq")).select_from(
        func.generate_series(1, len(numbers))
    )
    tables = {table: [] for table in (EventRow, RunRow, PartRow, BranchRow)}
    for number, event_id in zip(numbers, session.exec(ids).all(), strict=True):
        for table, rows in original_of(number).copy(event_id, number, total).items():
            tables[table] += rows
    for event in tables[EventRow]:
        previous = link(frontier.size + 1, previous, seal.sealed_form(event))
        event |= {"hashes": frontier.append(bytes.fromhex(previous)), "position": frontier.size}
    for table, rows in tables.items():
        _copy_in(session, table, rows)
    seal.add_checkpoint(session, frontier, last, keys)


def _copy_in(session, table, rows):
    columns = table.__table__.columns.keys()
    command = f"COPY {table.__tablename__} ({', '.join(columns)}) FROM STDIN"
    with session.connection().connection.cursor().copy(command) as copy:
        for row in rows:
            copy.write_row([row[name] for name in columns])
