from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel


def search_indexes(table: str, time: str) -> tuple[sa.Index, ...]:
    """Each gives the rows that pass a filter in order of time, so a page reads only itself."""
    sparse = ("failed_node", "error_code", "business_key")
    dense = (("flow",), ("version", "flow"), ("status",), ("flow", "status"))
    return (
        sa.Index(f"ix_{table}_{time}", time),
        *(sa.Index(f"ix_{table}_{'_'.join(names)}", *names, time) for names in dense),
        *(_index_where_set(table, name, time) for name in sparse),
    )


def _index_where_set(table: str, name: str, time: str) -> sa.Index:
    is_set = sa.text(f"{name} IS NOT NULL")
    return sa.Index(f"ix_{table}_{name}", name, time, postgresql_where=is_set, sqlite_where=is_set)


class EventRow(SQLModel, table=True):
    """Only sealing and erasing change a row, and neither touches a column that is sealed."""

    __tablename__ = "audit_events"
    __table_args__ = (
        *search_indexes("audit_events", "at"),
        sa.Index("ix_audit_events_kind", "kind", "at"),
        sa.Index("ix_audit_events_actor", "actor", "at"),
    )

    id: int | None = Field(
        None,
        sa_column=sa.Column(sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    )
    kind: str
    at: datetime
    """For a run, when it closed."""
    actor: str | None = None
    request_id: str | None = Field(None, index=True)
    execution_id: str | None = Field(None, index=True, unique=True)
    """Set only where this row is the record of that execution."""
    flow: str | None = None
    version: int | None = None
    digest: str | None = None
    status: str | None = None
    failed_node: str | None = None
    error_code: str | None = None
    plan_hash: str | None = Field(None, foreign_key="plans.hash")
    detail: str | None = None
    """This and the next two are canonical JSON, as text because `jsonb` would rewrite it."""
    part_hashes: str | None = None
    composite_trace: str | None = None
    """The skeleton. Its values are among the parts."""

    business_key: str | None = None
    """A copy to search by. The sealed one is among the parts, where it can be erased."""
    size: int = 0
    """Bytes of its trace and parts, so that a reader can bound a batch."""
    position: int | None = Field(None, sa_type=sa.BigInteger, index=True, unique=True)
    """None until it is sealed."""
    hashes: bytes | None = None
    """Its own hash, then that of each ever larger subtree that ends with it."""


class CheckpointRow(SQLModel, table=True):
    __tablename__ = "audit_checkpoints"

    size: int = Field(
        primary_key=True, sa_type=sa.BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    signed: str
    """The checkpoint, as canonical JSON."""
