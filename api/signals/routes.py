from typing import Annotated, Any

from fastapi import APIRouter, Path, Request

from api.access.roles import Calling, Permission, Principal, needs
from api.audit.events import Kind, Subject, record_event
from api.bodies import read_body
from api.errors import ApiError, not_found, problems
from api.parameters import Instant, RequestIdInPath
from api.runs.reading import find_record
from api.services import Services, Using
from api.signals.approvals import pending_approvals, waits_in
from api.signals.schemas import ApprovalList, Signalled
from dagdefs import limits
from dagdefs.definition import FlowName
from dagdefs.errors import FlowError
from dagdefs.nodes.wait import APPROVED, WaitSignal
from dagdefs.record import RunRecord
from dagdefs.trace import Signal
from dagdefs.validation import did_you_mean
from dagdefs.values import parse_json
from workflows.runs import RunNotFound

router = APIRouter(prefix="/v1", tags=["signals"], responses=problems(422, 503))

_PAYLOAD: dict[str, Any] = {"application/json": {"schema": {}, "example": {APPROVED: True}}}


@router.post(
    "/runs/{request_id}/signals/{name}",
    dependencies=[needs(Permission.RUN, Permission.OPERATE, Permission.APPROVE)],
    responses=problems(404, 409, 410),
    openapi_extra={"requestBody": {"content": _PAYLOAD}},
)
async def send_signal(
    request_id: RequestIdInPath,
    name: Annotated[str, Path(max_length=100)],
    request: Request,
    using: Using,
    who: Calling,
) -> Signalled:
    """Send an event, or answer an approval. The body is its payload. Each is taken once."""
    data = await read_body(request, limits.SIGNAL_BYTES)
    signal = Signal(name=name, payload=parse_json(data) if data.strip() else None, sender=who.actor)
    record = await find_record(using, request_id)
    wait = _wait_to_answer(record, name, who)
    wait.check_signal(signal.payload)
    await _deliver(using, record, signal)
    # Only a signal that was taken is logged. Should this write fail, the trace names its sender.
    run = Subject(record.trace.flow, record.trace.version, request_id)
    verdict = signal.payload[APPROVED] if wait.approval else None
    await using.database.write(
        lambda it: record_event(it, Kind.SIGNAL, who.actor, run, name=name, approved=verdict)
    )
    return Signalled(request_id=request_id, name=name)


@router.get("/approvals", dependencies=[needs(Permission.READ_RUNS)])
async def list_approvals(
    using: Using, flow: FlowName | None = None, before: Instant | None = None
) -> ApprovalList:
    """What runs are waiting for a person to answer, from the newest run to the oldest."""
    return await using.temporal.watch(pending_approvals(using, flow, before))


def _wait_to_answer(record: RunRecord, name: str, who: Principal) -> WaitSignal:
    """An event may come from any service that can start the flow. An approval takes an approver."""
    is_service = record.caller == who.actor or who.may_start(record.trace.flow)
    if not (is_service or who.may(Permission.READ_RUNS)):
        raise RunNotFound
    waits = {wait.signal_name(): wait for wait in waits_in(record)}
    if name not in waits:
        raise not_found(f"The run waits for no signal `{name}`.{did_you_mean(name, waits)}")
    if waits[name].approval:
        who.require(Permission.APPROVE)
    else:
        who.require(Permission.OPERATE, *([Permission.RUN] if is_service else []))
    return waits[name]


async def _deliver(using: Services, record: RunRecord, signal: Signal) -> None:
    request_id = record.trace.request_id
    for _ in range(0 if record.ending else 2):
        try:
            return await using.temporal.watch(using.runs.signal(request_id, signal))
        except FlowError as refusal:
            raise ApiError(409, refusal.code, refusal.message, request_id=request_id) from None
        except RunNotFound:  # It has ended meanwhile, or was in its first task and not listening.
            record = await find_record(using, request_id)
    if record.ending is None:
        raise ApiError(503, "unavailable", "The run did not take the signal. Send it again.")
    node_id = next(it.id for it in waits_in(record) if it.signal_name() == signal.name)
    if any(node.node_id == node_id and node.answered_by for node in record.trace.nodes):
        message = f"The run has had `{signal.name}` already."
        raise ApiError(409, "already_signalled", message, request_id=request_id)
    raise ApiError(409, "signal_late", "The run has ended.", request_id=request_id)
