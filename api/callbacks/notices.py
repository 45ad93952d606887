"""What a callback says: the run as the archive shows it now, masked or erased."""

from sqlmodel import Session, col, select

from api.archive.packing import unpack
from api.archive.tables import PartRow, PlanRow, RunRow
from api.audit.parts import Part
from api.audit.tables import EventRow
from api.callbacks.schemas import Notice
from api.callbacks.tables import CallbackRow
from dagdefs import limits
from dagdefs.record import RunRecord
from dagdefs.trace import Failure, RunStatus, Trace
from dagdefs.values import dump_json

RESULT_BYTES = 256 * limits.KIB
_FROM_TRACE = Notice.model_fields.keys() & Trace.model_fields.keys()
_LOST = Failure(code="history_lost", message="Temporal deleted the run before it was read.")


def notice_of(session: Session, callback: CallbackRow) -> Notice:
    record = _execution(session, callback.id)
    if record is None:
        return _of_lost(session.get_one(RunRow, callback.request_id), callback)
    answer = record.ending.answer if record.ending else None
    is_large = answer is not None and len(dump_json(answer.body)) > RESULT_BYTES
    return Notice(
        **{name: getattr(record.trace, name) for name in _FROM_TRACE},
        id=callback.id,
        caller=callback.caller,
        response_status=answer.status if answer else None,
        result=answer.body if answer and not is_large else None,
        result_omitted="erased" if record.is_erased else "too_large" if is_large else None,
    )


def _execution(session: Session, execution_id: str) -> RunRecord | None:
    """Not the run's latest: after a reset, each ending has its own callback."""
    query = select(EventRow, PlanRow.data).join(PlanRow)
    found = session.exec(query.where(EventRow.execution_id == execution_id)).first()
    if found is None:
        return None
    event, plan = found
    parts = select(PartRow.name, PartRow.data).where(
        PartRow.event_id == event.id, col(PartRow.name).in_([Part.VALUES, Part.ANSWER])
    )
    return unpack(event, plan, dict(session.exec(parts).all()))


def _of_lost(run: RunRow, callback: CallbackRow) -> Notice:
    return Notice(
        **callback.model_dump(include={"id", "request_id", "flow", "version", "caller"}),
        **run.model_dump(include={"started_at", "total_ms", "business_key"}),
        status=RunStatus.TERMINATED,
        error=_LOST,
    )
