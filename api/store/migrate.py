"""Brings a database's schema up to date."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlmodel import Session

from api.store.database import Database, Lock, take_lock


async def migrate(database: Database, revision: str = "head") -> None:
    def upgrade(session: Session) -> None:
        take_lock(session, Lock.MIGRATION)
        command.upgrade(alembic_config(session.connection()), revision)

    await database.write(upgrade)


async def is_behind(database: Database) -> bool:
    """One that is ahead will do, so that the old release can still restart during an upgrade."""

    def compare(session: Session) -> bool:
        current = MigrationContext.configure(session.connection()).get_current_revision()
        scripts = ScriptDirectory.from_config(alembic_config(session.connection()))
        _, *earlier = (script.revision for script in scripts.walk_revisions())
        return current is None or current in earlier

    return await database.read(compare)


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    scripts = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(scripts).replace("%", "%%"))
    return config
