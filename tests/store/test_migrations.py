import asyncio
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel, select

from api.audit.tables import EventRow
from api.flows import store
from api.flows.tables import FlowRow, VersionRow
from api.runs.idempotency import KeyRow, find
from api.store.migrate import migrate


async def test_migrations_run_at_once_give_exactly_the_models(database):
    await database.is_reachable()
    await asyncio.gather(migrate(database), migrate(database))

    def differences(session):
        return compare_metadata(MigrationContext.configure(session.connection()), SQLModel.metadata)

    # Reads are in binary, in which SQLAlchemy cannot make out the catalog's indexes.
    assert await database.write(differences) == []


async def test_data_from_the_first_schema_survives_and_its_publishes_enter_the_log(database):
    at = datetime(2026, 5, 1, 12, 0, 0, 250, UTC)
    names = {"flow": "f", "version": 1}
    flow = FlowRow(name="f", version=1, latest_version=1, retired=False, changed_at=at)
    version = VersionRow(
        **names, digest="d", published_at=at, published_by="ci", source=b"", plan=b""
    )
    key = KeyRow(
        **names,
        caller="c",
        key="k",
        request_id="r",
        fingerprint="p",
        has_started=True,
        created_at=at,
    )
    await migrate(database, "0001")
    as_it_was = sa.table("flows", *(sa.column(it.name, it.type) for it in FlowRow.__table__.c))
    statement = as_it_was.insert().values(flow.model_dump(exclude={"paused"}))
    await database.write(lambda session: session.exec(statement))
    for row in (version, key):
        await database.write(lambda session, row=row: session.add(row))
    await migrate(database)
    assert (await database.read(lambda session: store.summary(session, "f"))).digest == "d"
    assert (await database.read(lambda session: find(session, "c", "f", "k"))).request_id == "r"
    [event] = await database.read(lambda session: session.exec(select(EventRow)).all())
    assert (event.kind, event.at, event.actor, event.digest) == ("publish", at, "ci", "d")
