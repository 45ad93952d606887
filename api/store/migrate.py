"""Brings a database's schema up to date."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from sqlmodel import Session

from api.store.database import Database, Lock, take_lock


async def migrate(database: Database, revision: str = "head") -> None:
    def upgrade(session: Session) -> None:
        take_lock(session, Lock.MIGRATION)
        command.upgrade(alembic_config(session.connection()), revision)

    await database.write(upgrade)


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config
