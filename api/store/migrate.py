"""Brings a database's schema up to date."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from sqlmodel import Session

from api.store.database import Database

_LOCK = 0x7472_6163  # Any number, as long as every process takes the same one.


async def migrate(database: Database, revision: str = "head") -> None:
    def upgrade(session: Session) -> None:
        connection = session.connection()
        if connection.dialect.name == "postgresql":
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_LOCK)))
        command.upgrade(alembic_config(connection), revision)

    await database.write(upgrade)


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config
