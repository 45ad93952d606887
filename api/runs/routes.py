from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query

from api.access.roles import Calling, Permission, needs
from api.archive.search import RunFilters, find_runs
from api.audit.events import Kind, Subject, record_event
from api.audit.parts import Part
from api.errors import ApiError, not_found, problems
from api.parameters import RequestIdInPath
from api.runs.reading import OWN_OR_ANY_RUN, find_record, find_visible
from api.runs.schemas import NodeDetail, Overlay, Run, RunList, RunState
from api.services import Services, Using
from dagdefs.explain import Explainer
from dagdefs.record import RunRecord
from dagdefs.trace import NodeData, RunStatus, Trace

router = APIRouter(prefix="/v1/runs", tags=["runs"], responses=problems(404, 422, 503))

_FROM_TRACE = Run.model_fields.keys() & Trace.model_fields.keys()


@router.get("", dependencies=[OWN_OR_ANY_RUN])
async def list_runs(filters: Annotated[RunFilters, Query()], using: Using, who: Calling) -> RunList:
    """Running and ended runs, newest first. `since` and `until` apply to when they started."""
    await using.recent.flush()
    only_of = None if who.may(Permission.READ_RUNS) else who.actor
    return await using.database.read(lambda session: find_runs(session, filters, only_of))


@router.get("/{request_id}", dependencies=[OWN_OR_ANY_RUN])
async def get_run(request_id: RequestIdInPath, using: Using, who: Calling) -> Run:
    """A run's status and, once it has ended, its result or its error."""
    record = await find_visible(using, who, request_id, Part.ANSWER)
    ending = record.ending
    if ending and record.plan.is_sensitive and who.actor == record.caller:
        ending = (await find_record(using, request_id, Part.ANSWER, unmasked=True)).ending
    answer = ending.answer if ending else None
    return Run(
        **{name: getattr(record.trace, name) for name in _FROM_TRACE},
        result=answer.body if answer else None,
        response_status=answer.status if answer else None,
        response_headers=answer.headers if answer else None,
        erased=record.is_erased or None,
        temporal_url=_temporal_url(using, record),
    )


@router.get("/{request_id}/trace", dependencies=[OWN_OR_ANY_RUN])
async def get_trace(request_id: RequestIdInPath, using: Using, who: Calling) -> Trace:
    """The `composite_trace`, as far as the run has come."""
    return (await find_visible(using, who, request_id)).trace


@router.get("/{request_id}/overlay", dependencies=[OWN_OR_ANY_RUN])
async def get_overlay(request_id: RequestIdInPath, using: Using, who: Calling) -> Overlay:
    """The trace with the run's own graph, whatever has become of the flow since."""
    record = await find_visible(using, who, request_id)
    explainer = Explainer(record.trace)
    return Overlay(
        trace=record.trace,
        definition=record.plan.definition.as_written(),
        digest=record.plan.digest,
        explanations={node.node_id: explainer.why(node) for node in record.trace.nodes},
    )


@router.get("/{request_id}/nodes/{node_id}", dependencies=[needs(Permission.READ_RUNS)])
async def get_node(
    request_id: RequestIdInPath, node_id: str, using: Using, who: Calling
) -> NodeDetail:
    """The values that one node took, sent and gave."""
    record = await find_visible(using, who, request_id, Part.PAYLOADS)
    node = next((node for node in record.trace.nodes if node.node_id == node_id), None)
    if node is None:
        raise not_found("The run has no node with that id.")
    given, output = record.values().get(node_id, (None, None))
    calls = record.data.get(node_id, NodeData()).calls
    why = Explainer(record.trace).why(node)
    return NodeDetail(node=node, why=why, input=given, output=output, calls=calls)


@router.post(
    "/{request_id}/cancel",
    dependencies=[needs(Permission.RUN, Permission.OPERATE)],
    status_code=202,
    responses=problems(409),
)
async def cancel_run(request_id: RequestIdInPath, using: Using, who: Calling) -> RunState:
    """Start nothing more. A write that has begun finishes and is recorded."""
    record = await find_visible(using, who, request_id)
    trace, actor = record.trace, who.actor
    if record.caller != actor:
        who.require(Permission.OPERATE)
    if (status := trace.status) is RunStatus.RUNNING:
        # Recorded first: an outage may then log a cancel that failed, but never hide one.
        run = Subject(trace.flow, trace.version, request_id)
        await using.database.write(lambda session: record_event(session, Kind.CANCEL, actor, run))
        await using.temporal.watch(using.runs.cancel(request_id))
    elif status is not RunStatus.CANCELLED:
        raise ApiError(409, "run_ended", f"The run has ended as `{status}`.", request_id=request_id)
    return RunState(request_id=request_id, status=status)


def _temporal_url(using: Services, record: RunRecord) -> str | None:
    if using.temporal_ui_url is None:
        return None
    parts = (using.runs.client.namespace, record.trace.request_id, record.execution_id)
    namespace, workflow_id, run_id = (quote(part, safe="") for part in parts)
    return (
        f"{using.temporal_ui_url}/namespaces/{namespace}/workflows/{workflow_id}/{run_id}/timeline"
    )
