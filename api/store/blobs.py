"""The blob store that workers on different machines share."""

import asyncio
from datetime import UTC, datetime

from sqlmodel import Field, Session, SQLModel, col, delete, func, select

from api.store.database import Database, DatabaseUnavailable, insert

_PATIENCE_S = 15


class BlobRow(SQLModel, table=True):
    __tablename__ = "blobs"

    request_id: str = Field(primary_key=True)
    digest: str = Field(primary_key=True)
    written_at: datetime
    data: bytes


class DatabaseBlobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(self, request_id: str, digest: str, data: bytes) -> None:
        """Outlasts a short outage, since `data` may be the only record of a write's result."""
        row = BlobRow(request_id=request_id, digest=digest, written_at=datetime.now(UTC), data=data)

        def store(session: Session) -> None:
            session.exec(insert(session, BlobRow).values(dict(row)).on_conflict_do_nothing())

        for _ in range(_PATIENCE_S):
            try:
                return await self._database.write(store)
            except DatabaseUnavailable:
                await asyncio.sleep(1)
        return await self._database.write(store)

    async def get(self, request_id: str, digest: str) -> bytes:
        return await self._database.read(lambda it: it.get_one(BlobRow, (request_id, digest)).data)

    async def owners(self, written_before: datetime) -> list[str]:
        by_owner = select(BlobRow.request_id).group_by(BlobRow.request_id)
        query = by_owner.having(func.max(BlobRow.written_at) < written_before)
        return await self._database.read(lambda session: list(session.exec(query)))

    async def delete(self, request_id: str) -> None:
        statement = delete(BlobRow).where(col(BlobRow.request_id) == request_id)
        await self._database.write(lambda session: session.exec(statement))
