from datetime import datetime

from sqlmodel import Field, SQLModel


class FlowRow(SQLModel, table=True):
    __tablename__ = "flows"

    name: str = Field(primary_key=True)
    version: int
    """The one that new runs use. It is below the latest after a rollback."""
    latest_version: int
    retired: bool
    paused: bool = False
    changed_at: datetime


class VersionRow(SQLModel, table=True):
    """Never changed or deleted."""

    __tablename__ = "flow_versions"

    flow: str = Field(primary_key=True, foreign_key="flows.name")
    version: int = Field(primary_key=True)
    digest: str
    description: str | None
    published_at: datetime
    published_by: str
    source: bytes
    """The file as it was sent, comments and all."""
    plan: bytes
