"""Failures that follow from a status or a timeout alone. Mocks give the same ones as backends."""

from http.client import responses

from dagdefs.calls import CallError, Delivery


def status_error(status: int, retry_after_ms: int | None = None) -> CallError:
    retryable = status in (408, 429) or status >= 500
    return CallError(
        f"http_{status}",
        f"The backend answered {status} {responses.get(status, '')}".rstrip() + ".",
        _delivery(status),
        retryable=retryable,
        retry_after_ms=retry_after_ms if retryable else None,
    )


def timeout_error(timeout_ms: int, delivery: Delivery) -> CallError:
    return CallError(
        "timeout", f"The call took longer than {timeout_ms} ms.", delivery, retryable=True
    )


def _delivery(status: int) -> Delivery:
    if 400 <= status < 500:
        return Delivery.REFUSED
    return Delivery.UNKNOWN if status in (502, 504) else Delivery.ANSWERED
