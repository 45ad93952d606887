"""What an error's code says of a failed attempt."""

import re

from activities.failures import status_error, timeout_error
from dagdefs.calls import CallFailure, Delivery

# The delivery that each usually has, and whether it is retried.
_USUAL = {
    "connection_error": (Delivery.REFUSED, True),
    "adapter_busy": (Delivery.REFUSED, True),
    "no_worker": (Delivery.REFUSED, True),
    "circuit_open": (Delivery.REFUSED, False),
    "read_only": (Delivery.REFUSED, False),
    "worker_lost": (Delivery.UNKNOWN, False),
    "activity_failed": (Delivery.ANSWERED, True),
}


def implied_failure(code: str, timeout_ms: int) -> CallFailure | None:
    """For the codes that give the failure's message, and whether it is retried."""
    if status := re.fullmatch(r"http_([1-9][0-9]{2})", code):
        return status_error(int(status[1])).failure
    return timeout_error(timeout_ms, Delivery.UNKNOWN).failure if code == "timeout" else None


def usual_failure(code: str, timeout_ms: int) -> CallFailure:
    other = Delivery.REFUSED if code.startswith("sql_") else Delivery.ANSWERED
    delivery, retryable = _USUAL.get(code, (other, False))
    message = f"The call failed with {code}."
    return implied_failure(code, timeout_ms) or CallFailure(
        code=code, message=message, delivery=delivery, retryable=retryable
    )
