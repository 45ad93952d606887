"""What the end of an activity means. The workflow and the reader of its history both ask here."""

from temporalio import exceptions
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue

from dagdefs.calls import (
    DECLINED,
    KEY_MISSING,
    WITHDRAWN,
    WORKER_LOST,
    CallFailure,
    CallReport,
    Delivery,
    ReadReport,
)
from dagdefs.errors import FlowError, shorten
from dagdefs.nodes.contract import Reply
from dagdefs.values import load_model, parse_json
from workflows.keys import MissingKey

_NO_WORKER = CallFailure(
    code="no_worker",
    message="No worker took the activity from its task queue.",
    delivery=Delivery.REFUSED,
    retryable=True,
)
_TIMED_OUT = CallFailure(
    code="timeout",
    message="The activity did not finish in time.",
    delivery=Delivery.UNKNOWN,
    retryable=True,
)


def reply_to(end: Payload | BaseException, is_ours: bool) -> tuple[Reply, CallReport | None]:
    """`end` is the activity's result or its error. Only our own activity gives a report."""
    if isinstance(end, exceptions.ActivityError) and end.cause:
        end = end.cause
    if isinstance(end, exceptions.CancelledError):
        return Reply(failure=WITHDRAWN), None
    if not is_ours:
        return _outside_result(end) if isinstance(end, Payload) else _outside_error(end), None
    if _was_not_decrypted(end):
        return Reply(failure=KEY_MISSING), None
    if isinstance(end, exceptions.ApplicationError) and end.details:
        detail: RawValue = end.details[0]
        end = detail.payload
    if not isinstance(end, Payload):
        return Reply(failure=WORKER_LOST), None
    data = end.data
    report = load_model(CallReport, data)
    return Reply(report.value, report.failure, len(data)), report


def replies_to_reads(end: Payload | BaseException, count: int) -> list[Reply]:
    if not isinstance(end, Payload):
        return [reply_to(end, True)[0]] * count
    data = end.data
    if not (reports := load_model(ReadReport, data).reports.values()):
        return [Reply(failure=DECLINED)] * count
    return [Reply(report.value, report.failure, len(data) // count) for report in reports]


def _was_not_decrypted(end: Payload | BaseException) -> bool:
    """An activity decrypts nothing but its input, so it had not begun."""
    cause = end.cause if isinstance(end, exceptions.ApplicationError) else None
    return isinstance(cause, exceptions.ApplicationError) and cause.type == MissingKey.__name__


def _outside_result(payload: Payload) -> Reply:
    if not payload.data:
        return Reply()
    try:
        return Reply(parse_json(payload.data), size=len(payload.data))
    except FlowError as error:
        message = f"The activity's result cannot be used. {error.message}"
        return _failed("invalid_response", message, retryable=False)


def _outside_error(error: BaseException) -> Reply:
    if isinstance(error, exceptions.TimeoutError):
        never_began = error.type is exceptions.TimeoutType.SCHEDULE_TO_START
        return Reply(failure=_NO_WORKER if never_began else _TIMED_OUT)
    if isinstance(error, exceptions.ApplicationError):
        # Its message is the backend's error body, which stays in Temporal.
        message = f"The activity failed with {shorten(error.type or 'an error', 100)}."
        return _failed("activity_failed", message, retryable=not error.non_retryable)
    return Reply(failure=WORKER_LOST)


def _failed(code: str, message: str, retryable: bool) -> Reply:
    delivery = Delivery.ANSWERED
    failure = CallFailure(code=code, message=message, delivery=delivery, retryable=retryable)
    return Reply(failure=failure)
