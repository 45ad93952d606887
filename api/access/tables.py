from datetime import datetime

import sqlalchemy as sa
from sqlmodel import Field, SQLModel


class ApiKeyRow(SQLModel, table=True):
    __tablename__ = "api_keys"

    id: str = Field(primary_key=True)
    name: str
    """The caller. A key that replaces another has the same name."""
    digest: str
    roles: list[str] = Field(sa_type=sa.JSON)
    flows: list[str] = Field(sa_type=sa.JSON)
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None


class SessionRow(SQLModel, table=True):
    """A browser that has signed in."""

    __tablename__ = "sessions"

    digest: str = Field(primary_key=True)
    actor: str
    name: str
    roles: list[str] = Field(sa_type=sa.JSON)
    flows: list[str] = Field(sa_type=sa.JSON)
    key_digest: str | None
    """If it signed in with an API key, it ends with that key."""
    expires_at: datetime
