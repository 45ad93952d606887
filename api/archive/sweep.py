"""Finds the runs that no API process reported: scheduled, reset, or closed while all were down.

Temporal's visibility store shows a change late, by an unknown time. So every moment is swept
several times, at growing distances behind the present, and each sweep keeps its own watermark.
"""

from datetime import UTC, datetime, timedelta

from sqlmodel import Session

from api.archive.archiver import Archiver
from api.archive.tables import WatermarkRow
from api.archive.writing import not_yet_kept
from api.store.database import Database, insert
from workflows.listing import Execution, executions_between
from workflows.runs import Runs

DELAYS_S = (1, 4, 30, 1800)
_EPOCH = datetime.fromtimestamp(0, UTC)


class Sweep:
    def __init__(self, database: Database, runs: Runs, archiver: Archiver, delay_s: float) -> None:
        self._database = database
        self._runs = runs
        self._archiver = archiver
        self._name = f"{runs.client.namespace}/{runs.task_queue}/{delay_s}"
        self._delay = timedelta(seconds=delay_s)
        self.pause_s = max(1, min(delay_s / 2, 60))
        self._swept_until = datetime.now(UTC) - self._delay

    def lag_s(self) -> float:
        return (datetime.now(UTC) - self._swept_until).total_seconds()

    async def advance(self) -> None:
        until = datetime.now(UTC) - self._delay
        mark = await self._database.read(lambda session: session.get(WatermarkRow, self._name))
        since = mark.swept_until if mark else _EPOCH
        if mark:
            self._swept_until = since
        if abs(until - since).total_seconds() < self.pause_s / 2:
            return  # Another process has just been, and lists are rationed.
        # A watermark in the future is from a clock that was wrong.
        since = min(since, until - timedelta(seconds=self.pause_s))
        async for page in executions_between(self._runs, since, until):
            await self._keep(page)
        await self._database.write(lambda session: self._save(session, until))
        self._swept_until = until

    async def _keep(self, page: list[Execution]) -> None:
        """As a rule all are kept already, and then there is no need to wait for a turn."""
        if page and (missing := await self._database.read(lambda it: not_yet_kept(it, page))):
            await self._archiver.keep_missing(missing)

    def _save(self, session: Session, until: datetime) -> None:
        statement = insert(session, WatermarkRow).values(sweep=self._name, swept_until=until)
        session.exec(
            statement.on_conflict_do_update(index_elements=["sweep"], set_={"swept_until": until})
        )
