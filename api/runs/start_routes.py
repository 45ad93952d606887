import contextlib
import re
from typing import Annotated, Any

from fastapi import APIRouter, Header, Request, Response

from api.access.roles import Permission, Principal, needs
from api.bodies import read_body
from api.errors import problems
from api.parameters import FlowNameInPath, VersionInPath
from api.runs import answers, starting
from api.runs.reading import wait_for_ending
from api.runs.schemas import RunState
from api.services import Services, Using
from dagdefs import limits
from dagdefs.values import parse_json
from workflows.keys import MissingKey

DEFAULT_WAIT_S = 30
LONGEST_WAIT_S = 3600

Prefer = Annotated[
    list[str] | None,
    Header(description="`respond-async`, or `wait=N` for the seconds to wait (30 by default)."),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        min_length=1,
        max_length=255,
        description="A resend with the same key gets the same run and the same answer.",
    ),
]


def _answer(description: str, *headers: str, **more: Any) -> dict[str, Any]:
    names = ("X-Request-Id", "X-Run-Status", *headers)
    described = {name: {"schema": {"type": "string"}} for name in names}
    return {"description": description, "headers": described, **more}


_ANY_JSON: dict[str, Any] = {"application/json": {"schema": {}}}
_START: dict[str, Any] = {
    "responses": {
        200: _answer("The flow's own response, which may set another status", content=_ANY_JSON),
        202: _answer("Still running", "Location", model=RunState),
        204: _answer("No response node was reached"),
        206: _answer("Required slots are missing", "X-Skipped-Slots", content=_ANY_JSON),
    }
    | problems(400, 404, 409, 410, 413, 415, 422, 429, 502, 503, 504),
    "openapi_extra": {
        "requestBody": {"content": {"application/json": {"schema": {}, "example": {"id": "c-1"}}}}
    },
}

router = APIRouter(prefix="/v1/flows/{name}", tags=["runs"], dependencies=[needs(Permission.RUN)])


@router.post("/runs", **_START)
async def start_run(
    name: FlowNameInPath,
    request: Request,
    using: Using,
    prefer: Prefer = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Run the current version on this body, and answer with the flow's own response."""
    run = await _start(using, request, name, None, idempotency_key)
    return await _answer_for(using, run, prefer)


@router.post("/versions/{version}/runs", **_START)
async def start_pinned_run(
    name: FlowNameInPath,
    version: VersionInPath,
    request: Request,
    using: Using,
    prefer: Prefer = None,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """The same, for one version."""
    run = await _start(using, request, name, version, idempotency_key)
    return await _answer_for(using, run, prefer)


async def _start(
    using: Services, request: Request, name: str, version: int | None, key: str | None
) -> starting.Accepted:
    who: Principal = request.user
    who.require_flow(name)
    data = await read_body(request, limits.PAYLOAD_BYTES)
    async with using.admission.turn(len(data)):
        body = parse_json(data) if data.strip() else None
        submission = starting.Submission(
            name, version, who.actor, body, request.headers, request.query_params
        )
        return await starting.start(using, submission, key)


async def _answer_for(
    using: Services, run: starting.Accepted, prefer: list[str] | None
) -> Response:
    if seconds := _seconds_to_wait(",".join(prefer or ())):
        with contextlib.suppress(TimeoutError, MissingKey):  # An error would invite a resend.
            async with using.waits.up_to(seconds):
                return answers.respond(run, await wait_for_ending(using, run))
    return answers.still_running(run.request_id)


def _seconds_to_wait(prefer: str) -> float:
    """RFC 7240. With both preferences, the wait is how long to put off the 202."""
    if wait := re.search(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', prefer, re.IGNORECASE):
        return min(float(wait[1]), LONGEST_WAIT_S)
    return 0 if "respond-async" in prefer.lower() else DEFAULT_WAIT_S
