"""Finds open runs that cannot go on, and task queues that nobody serves."""

from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from sqlmodel import Session, col, func, select

from api.archive.batches import is_of_flow
from api.archive.tables import RunRow
from api.gathering import gather_each
from api.services import Services
from api.triage.schemas import Queue, Stalls, StuckRun
from dagdefs.trace import RunStatus
from workflows.diagnosis import count_workers, find_stall

_FROM_EACH_END = 200  # Temporal is asked about each. Runs that sleep for days fill the old end.


async def find_stalls(using: Services, flow: str | None, patience: timedelta) -> Stalls:
    before = datetime.now(UTC) - patience
    count, runs = await using.database.read(lambda session: _open_runs(session, flow, before))
    stuck = await gather_each(lambda run: _if_stuck(using, run, before), runs)
    return Stalls(
        queues=await _queues(using),
        stuck=sorted(filter(None, stuck), key=lambda run: run.since),
        open_runs=count,
        examined=len(runs),
    )


def _open_runs(session: Session, flow: str | None, before: datetime) -> tuple[int, list[RunRow]]:
    started_at = col(RunRow.started_at)
    conditions = [col(RunRow.status) == RunStatus.RUNNING.value, started_at < before]
    if flow:
        conditions.append(is_of_flow(flow))
    query = select(RunRow).where(*conditions).limit(_FROM_EACH_END)
    ends = (session.exec(query.order_by(order)) for order in (started_at, started_at.desc()))
    runs = {run.request_id: run for end in ends for run in end}
    return session.exec(select(func.count()).where(*conditions)).one(), list(runs.values())


async def _if_stuck(using: Services, run: RunRow, before: datetime) -> StuckRun | None:
    if stall := await find_stall(using.runs, run.request_id, before):
        names = run.model_dump(include={"request_id", "flow", "version"})
        return StuckRun(**names, **asdict(stall))
    return None


async def _queues(using: Services) -> list[Queue]:
    adapters: dict[str, list[str]] = {using.runs.task_queue: []}
    for name, profile in using.adapters.items():
        if profile.task_queue:
            adapters.setdefault(profile.task_queue, []).append(name)
    return [
        Queue(name=queue, adapters=names, workers=await count_workers(using.runs, queue))
        for queue, names in adapters.items()
    ]
