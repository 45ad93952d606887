import time

from fastapi import APIRouter, Request, Response
from starlette.datastructures import QueryParams

from api.access.roles import PUBLIC
from api.bodies import read_body
from api.errors import not_found, problems
from api.runs import answers, starting
from api.runs.schemas import RunState
from api.services import Using
from dagdefs import limits
from dagdefs.values import parse_json

router = APIRouter(prefix="/v1/webhooks", tags=["runs"])


@router.post(
    "/{webhook}",
    dependencies=[PUBLIC],
    status_code=202,
    response_model=RunState,
    responses=problems(400, 401, 404, 409, 413, 415, 422, 429, 503),
    openapi_extra={"requestBody": {"content": {"application/json": {"schema": {}}}}},
)
async def receive_webhook(webhook: str, request: Request, using: Using) -> Response:
    """Start the webhook's flow on this body, once, if its HMAC signature is right."""
    hook = using.credentials.webhooks.get(webhook) if using.credentials else None
    if hook is None:
        raise not_found("No webhook has that name.")
    signed = hook.scheme.read(request.headers, time.time())
    body = await read_body(request, limits.PAYLOAD_BYTES)
    key = hook.verify(signed, body)
    no_query = QueryParams()  # It is not signed.
    async with using.admission.turn(len(body)):
        submission = starting.Submission(
            hook.flow, None, f"webhook:{webhook}", parse_json(body), request.headers, no_query
        )
        run = await starting.start(using, submission, key)
    return answers.still_running(run.request_id)
