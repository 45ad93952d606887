"""From an HTTP request to a run that has been accepted."""

import contextlib
import logging
import secrets
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

from starlette.datastructures import Headers, QueryParams

from api.archive.loading import is_archived
from api.archive.recent import Sighting
from api.errors import ApiError, as_api_error
from api.flows.runnable import Runnable
from api.runs import idempotency
from api.runs.idempotency import KeyRow
from api.services import Services
from api.spans import start_span
from api.store.database import DatabaseUnavailable
from dagdefs.plan import Plan
from dagdefs.trace import Request
from dagdefs.values import Json
from workflows.runs import TemporalRefused, TemporalUnavailable

logger = logging.getLogger(__name__)

_UNCONFIRMED = (
    "Temporal is unavailable, and the run may or may not have started. "
    "Look it up by its request id, or resend with the same Idempotency-Key."
)


@dataclass(frozen=True)
class Submission:
    flow: str
    pinned: int | None
    caller: str
    body: Json
    headers: Headers
    query: QueryParams

    def request_for(self, plan: Plan) -> Request:
        """Only the headers that the flow names enter its run."""
        named = [name for name in plan.headers if name in self.headers]
        query = {name: self.query.getlist(name) for name in self.query}
        return Request(
            body=self.body,
            headers={name: _text(", ".join(self.headers.getlist(name))) for name in named},
            query={
                name: values if len(values) > 1 else values[0] for name, values in query.items()
            },
        )


@dataclass(frozen=True)
class Accepted:
    request_id: str
    plan: Plan
    launch: Sighting | None = None
    """None for a resend, whose run was started earlier."""


async def start(using: Services, submission: Submission, key: str | None) -> Accepted:
    if key is not None:
        return await _start_once(using, submission, key)
    return await launch(using, submission, await admit(using, submission), new_request_id())


async def _start_once(using: Services, submission: Submission, key: str) -> Accepted:
    """A known key wins over all that has happened to the flow since."""
    caller, flow = submission.caller, submission.flow
    row = await using.database.read(lambda session: idempotency.find(session, caller, flow, key))
    is_resend = row is not None
    row = row or await _claim(using, submission, key)
    runnable = await using.runnables.get(flow, row.version)
    sent = idempotency.fingerprint(submission.request_for(runnable.plan))
    if row.fingerprint not in (sent, idempotency.ERASED):
        message = "This Idempotency-Key was used with another request. Send a new key."
        raise ApiError(422, "idempotency_key_reused", message)
    if row.has_started or (is_resend and await _has_run(using, row.request_id)):
        return Accepted(row.request_id, runnable.plan)
    run = await launch(using, submission, await using.runnables.linked(runnable), row.request_id)
    with contextlib.suppress(DatabaseUnavailable):  # The run is under way, so answer for it.
        await using.database.write(lambda session: idempotency.note_started(session, row))
    return run


async def _has_run(using: Services, request_id: str) -> bool:
    """Once Temporal has deleted a history, it would let the same id start again."""
    return await using.database.read(lambda session: is_archived(session, request_id))


async def _claim(using: Services, submission: Submission, key: str) -> KeyRow:
    runnable = await admit(using, submission)
    row = KeyRow(
        caller=submission.caller,
        flow=submission.flow,
        key=key,
        request_id=new_request_id(),
        version=runnable.version,
        fingerprint=idempotency.fingerprint(submission.request_for(runnable.plan)),
        has_started=False,
        created_at=datetime.now(UTC),
    )
    return await using.database.write(lambda session: idempotency.claim(session, row))


async def admit(using: Services, submission: Submission) -> Runnable:
    runnable = await using.runnables.to_start(submission.flow, submission.pinned)
    if runnable.input_schema:
        runnable.input_schema.check(submission.body)
    return runnable


async def launch(
    using: Services, submission: Submission, runnable: Runnable, request_id: str
) -> Accepted:
    request = submission.request_for(runnable.plan)
    plan, version, caller = runnable.plan, runnable.version, submission.caller
    try:
        with start_span(using.tracer, plan.flow, request_id, submission.headers) as context:
            starting = using.runs.start(
                request_id, plan, version, request, caller, trace_context=context
            )
            execution_id = await using.temporal.watch(starting)
    except TemporalRefused as error:
        refusal = as_api_error(error).details
        raise ApiError(500, refusal.code, refusal.detail, request_id=request_id) from None
    except TemporalUnavailable as error:
        logger.warning(
            "Temporal did not confirm a start: %s", error, extra={"request_id": request_id}
        )
        raise ApiError(503, "unavailable", _UNCONFIRMED, request_id=request_id) from None
    if execution_id is None:
        return Accepted(request_id, plan)
    using.recent.note(seen := Sighting(request_id, execution_id, plan.flow, version, caller))
    return Accepted(request_id, plan, seen)


def new_request_id() -> str:
    """A version 7 UUID, so that ids sort by time and indexes grow at one end."""
    epoch_ms = time.time_ns() // 1_000_000
    random_a, random_b = secrets.randbits(12), secrets.randbits(62)
    return str(uuid.UUID(int=epoch_ms << 80 | 7 << 76 | random_a << 64 | 2 << 62 | random_b))


def _text(header: str) -> str:
    """Starlette reads a header as Latin-1, but clients send UTF-8."""
    return header.encode("latin-1").decode(errors="replace")
