"""From a run that ended early to the one that finishes it. Every step is safe to repeat."""

import asyncio

from api.archive.loading import is_archived
from api.archive.recent import Sighting
from api.audit.parts import Part
from api.errors import ApiError
from api.flows.runnable import Runnable
from api.resumes import links
from api.resumes.schemas import Resume, Resumed
from api.resumes.tables import LinkRow
from api.runs.reading import find_record
from api.services import Services
from api.spans import start_span
from dagdefs.errors import CannotResume, FlowError
from dagdefs.record import RunRecord
from dagdefs.resuming import resumption_of, unfinished_sub_runs
from dagdefs.resumption import Resumption
from dagdefs.trace import NodeStatus, RunStatus, Trace
from workflows.runs import RunNotFound

_STATUS_OF_CODE = {"erased": 410, "nothing_to_settle": 422}


async def resume(
    using: Services, request_id: str, order: Resume, actor: str, job_id: str | None = None
) -> Resumed:
    try:
        return await _resume(using, request_id, order, actor, job_id)
    except CannotResume as refusal:
        status = _STATUS_OF_CODE.get(refusal.code, 409)
        about = {"request_id": request_id, "node_id": refusal.node_id}
        raise ApiError(status, refusal.code, refusal.message, **about) from None


async def _resume(
    using: Services, request_id: str, order: Resume, actor: str, job_id: str | None
) -> Resumed:
    if link := await using.database.read(lambda session: session.get(LinkRow, request_id)):
        return await _repeat(using, link, order.dry_run)
    record = await find_record(using, request_id, Part.PAYLOADS, unmasked=True, to_act_on=True)
    target, resumption = await _prepare(using, record, order)
    if not order.dry_run:
        terms = (record.trace, order.version, order.settlements, actor, job_id)
        if not await using.database.write(lambda session: links.claim(session, *terms)):
            return await _resume(using, request_id, order, actor, job_id)
        await _launch(using, record, target, resumption)
    return _resumed(request_id, target.version, list(resumption.reused))


async def _repeat(using: Services, link: LinkRow, is_dry: bool) -> Resumed:
    """Whoever was first may have died before Temporal heard of the new run."""
    if not (link.has_started or is_dry):
        record = await find_record(using, link.resumed_from, Part.PAYLOADS, unmasked=True)
        settlements = links.SETTLEMENTS.validate_json(link.settlements or b"{}")
        order = Resume(version=link.version if link.moves else None, settlements=settlements)
        await _launch(using, record, *await _prepare(using, record, order))
    return _resumed(link.resumed_from, link.version, None)


async def _prepare(
    using: Services, record: RunRecord, order: Resume
) -> tuple[Runnable, Resumption]:
    trace = record.trace
    target = await _target(using, record, order.version)
    sub_runs = await _sub_runs(using, record)
    resumption = await asyncio.to_thread(
        resumption_of, record, target.plan, order.settlements, sub_runs
    )
    if target.input_schema and target.version != trace.version:
        try:
            target.input_schema.check(record.request.body)
        except FlowError:  # Its message could quote a value that the operator may not see.
            message = "The run's request does not fit that version's `input_schema`."
            raise CannotResume("incompatible_version", message) from None
    return target, resumption


async def _target(using: Services, record: RunRecord, version: int | None) -> Runnable:
    """Naming a version, even the run's own, also moves it to its sub-flows' current ones."""
    if version is None or record.plan.batch:
        return Runnable(record.trace.version, record.plan.rebound(using.adapters), None)
    return await using.runnables.linked(await using.runnables.get(record.trace.flow, version))


async def _sub_runs(using: Services, record: RunRecord) -> dict[str, RunRecord]:
    found: dict[str, RunRecord] = {}
    for request_id in unfinished_sub_runs(record):
        try:
            found[request_id] = await find_record(
                using, request_id, Part.PAYLOADS, unmasked=True, to_act_on=True
            )
        except RunNotFound:
            if not _may_never_have_started(request_id, record.trace):
                message = f"Nothing says what the sub-run {request_id} did."
                raise CannotResume("sub_run_lost", message) from None
        else:
            found |= await _sub_runs(using, found[request_id])
    return found


def _may_never_have_started(request_id: str, parent: Trace) -> bool:
    """Any other is lost, and to start it anew would repeat its calls."""
    cut_off = (it for it in parent.nodes if it.status is NodeStatus.CANCELLED and it.sub_runs)
    is_last = any(it.sub_runs and it.sub_runs[-1] == request_id for it in cut_off)
    return is_last and parent.status is RunStatus.TERMINATED


async def _launch(
    using: Services, record: RunRecord, target: Runnable, resumption: Resumption
) -> None:
    new_id = links.successor_id(resumption.resumed_from)
    plan, version, caller = target.plan, target.version, record.caller
    # Once Temporal has deleted a history, it would let the same id start again.
    if not await using.database.read(lambda session: is_archived(session, new_id)):
        with start_span(using.tracer, plan.flow, new_id, {}) as context:
            execution_id = await using.temporal.watch(
                using.runs.start(new_id, plan, version, record.request, caller, resumption, context)
            )
        if execution_id:
            using.recent.note(Sighting(new_id, execution_id, plan.flow, version, caller))
    await using.database.write(lambda it: links.note_started(it, resumption.resumed_from))


def _resumed(request_id: str, version: int, reused: list[str] | None) -> Resumed:
    return Resumed(
        request_id=links.successor_id(request_id),
        resumed_from=request_id,
        version=version,
        was_resumed_before=reused is None,
        reused=reused,
    )
