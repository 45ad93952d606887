"""From how a run ended to what its caller receives."""

from urllib.parse import quote

from fastapi import Response

from api.errors import ApiError
from api.runs.schemas import RunState
from api.runs.starting import Accepted
from dagdefs.trace import Answer, Ending, Failure, RunStatus
from dagdefs.values import dump_json

_STATUS_OF_CODE = {
    "timeout": 504,
    "internal_error": 500,
    "cancelled": 409,
    "terminated": 409,
    "context_miss": 422,
    "template_error": 422,
}
_OF_A_REQUEST = ("guard_failed", "not_comparable", "type_mismatch", "invalid_input", "rejected")
_NO_BODY = (204, 205, 304)
# A flow may answer with HTML, and must not be able to script the canvas's origin.
_INERT = {"Content-Security-Policy": "sandbox", "X-Content-Type-Options": "nosniff"}


def still_running(request_id: str) -> Response:
    headers = _run_headers(request_id, RunStatus.RUNNING) | {"Location": f"/v1/runs/{request_id}"}
    body = RunState(request_id=request_id, status=RunStatus.RUNNING).model_dump_json()
    return Response(body, 202, headers, "application/json")


def respond(run: Accepted, ending: Ending) -> Response:
    headers = _run_headers(run.request_id, ending.status)
    if error := ending.error:
        about = {"request_id": run.request_id, "node_id": error.node_id}
        return ApiError(_status(run, error), error.code, error.message, **about).response(headers)
    answer = ending.answer or Answer(status=204)
    status = answer.status
    if ending.skipped_slots:
        headers["X-Skipped-Slots"] = ",".join(quote(name, safe="") for name in ending.skipped_slots)
        status = 206 if status < 300 else status
    own = {name: value.encode().decode("latin-1") for name, value in answer.headers.items()}
    if answer.status in _NO_BODY:
        return Response(None, status, own | headers)
    return Response(_body(answer), status, own | headers | _INERT, "application/json")


def _run_headers(request_id: str, status: RunStatus) -> dict[str, str]:
    return {"X-Request-Id": request_id, "X-Run-Status": status}


def _status(run: Accepted, error: Failure) -> int:
    """What is not in the table is a backend's fault if a call met it, else the request's."""
    node = next((it for it in run.plan.definition.nodes if it["id"] == error.node_id), {})
    is_call = not node.keys().isdisjoint(("adapter", "call", "flow"))
    is_call &= error.code not in _OF_A_REQUEST
    return _STATUS_OF_CODE.get(error.code, 502 if is_call else 422)


def _body(answer: Answer) -> bytes:
    """JSON, unless it is text and the flow has given it another Content-Type."""
    named = {name.lower(): value for name, value in answer.headers.items()}
    is_text = isinstance(answer.body, str) and "json" not in named.get("content-type", "json")
    return answer.body.encode() if is_text else dump_json(answer.body)
