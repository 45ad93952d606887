"""What resumes have added to a run's story since its trace was sealed."""

from sqlmodel import Session

from api.archive.tables import RunRow
from api.resumes.links import successor
from dagdefs.trace import CompensationStatus, NodeTrace, RunStatus, Trace, worst_compensation


def with_sequels(session: Session, trace: Trace) -> Trace:
    """Of a run that ended early: the run that resumed it, and the undoings finished since."""
    nodes = tuple(_with_later_undoing(session, node) for node in trace.nodes)
    news = {
        "resumed_by": successor(session, trace.request_id),
        "compensation": worst_compensation(nodes),
        "nodes": nodes,
    }
    return trace.model_copy(update=news)


def _with_later_undoing(session: Session, node: NodeTrace) -> NodeTrace:
    undoing = node.compensation
    if undoing is None or undoing.status is not CompensationStatus.FAILED:
        return node
    if not all(_has_finished(session, request_id) for request_id in undoing.sub_runs):
        return node
    status = CompensationStatus.UNKNOWN if undoing.has_doubt else CompensationStatus.OK
    return node.model_copy(update={"compensation": undoing.model_copy(update={"status": status})})


def _has_finished(session: Session, request_id: str) -> bool:
    """It, or the last in its chain of resumes."""
    while later := successor(session, request_id):
        request_id = later
    run = session.get(RunRow, request_id)
    return run is not None and run.status == RunStatus.OK
