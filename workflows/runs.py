"""Starts, watches and stops runs, from outside the workflow."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import HistoryEventFilterType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import (
    GetWorkflowExecutionHistoryRequest,
)
from temporalio.client import (
    Client,
    WorkflowExecutionDescription,
    WorkflowUpdateFailedError,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.common import WorkflowIDReusePolicy
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from dagdefs import limits
from dagdefs.errors import FlowError
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.resumption import Resumption
from dagdefs.trace import Ending, Request, Signal
from workflows.captions import run_details
from workflows.history import HistoryReader, Meter, ending_of
from workflows.messages import SIGNAL_UPDATE, WORKFLOW_TYPE, SignalMessage
from workflows.payloads import inline_bytes
from workflows.starting import run_input, start_options

PROMPTLY = timedelta(seconds=3)
REFUSALS = ("unknown_signal", "already_signalled", "signal_late", "invalid_input")
_FOR_A_WORKER = timedelta(seconds=20)  # Past the timeout of a task that a dead one held.
_UNCOMMITTED_EVENTS = 2  # A workflow task under way can be counted before it can be fetched.
# Not FAILED_PRECONDITION, which a namespace also gives while it fails over.
_LASTING = (
    RPCStatusCode.INVALID_ARGUMENT,
    RPCStatusCode.NOT_FOUND,
    RPCStatusCode.PERMISSION_DENIED,
    RPCStatusCode.UNAUTHENTICATED,
    RPCStatusCode.UNIMPLEMENTED,
)


class RunNotFound(Exception):
    """Temporal never had the run, or has deleted it."""


class TemporalUnavailable(Exception):
    pass


class TemporalRefused(TemporalUnavailable):
    """It is up and did not act, and would answer the same again: a fault of set-up, or ours."""


@contextlib.contextmanager
def temporal_errors() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND and "amespace" not in error.message:
            raise RunNotFound from error
        kind = TemporalRefused if error.status in _LASTING else TemporalUnavailable
        raise kind(error.message) from error


@dataclass(frozen=True)
class Disclosure:
    """What Temporal is told of a run in the clear, besides names and codes."""

    canvas_url: str | None = None
    business_keys: bool = True
    descriptions: bool = True


class Runs:
    """A run's workflow id is its request id."""

    def __init__(
        self, client: Client, task_queue: str, disclosure: Disclosure | None = None
    ) -> None:
        self.client = client
        self._disclosure = disclosure or Disclosure()
        self.task_queue = task_queue

    async def start(
        self,
        request_id: str,
        plan: Plan,
        version: int,
        request: Request,
        caller: str | None = None,
        resumption: Resumption | None = None,
        trace_context: dict[str, str] | None = None,
    ) -> str | None:
        """Gives the new execution's id, or None if this request has been started already."""
        told = self._disclosure
        description = plan.definition.description if told.descriptions else None
        run = run_input(
            plan,
            request,
            told.business_keys,
            request_id=request_id,
            inline_bytes=inline_bytes(plan),
            version=version,
            trace_context=trace_context or {},
            caller=caller,
            resumption=resumption,
        )
        with temporal_errors(), contextlib.suppress(WorkflowAlreadyStartedError):
            handle = await self.client.start_workflow(
                WORKFLOW_TYPE,
                **start_options(plan, run),
                task_queue=self.task_queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                static_details=run_details(request_id, description, told.canvas_url),
                request_eager_start=True,
                rpc_timeout=PROMPTLY,
            )
            return handle.result_run_id
        return None

    async def wait(self, request_id: str) -> Ending:
        only_close = HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT
        options = {"wait_new_event": True, "history_event_filter_type": only_close}
        [event] = [event async for page in self._pages(request_id, "", **options) for event in page]
        ending = await ending_of(event, self.client.data_converter)
        assert ending is not None
        return ending

    async def describe(self, request_id: str) -> WorkflowExecutionDescription:
        """The request's latest execution."""
        with temporal_errors():
            handle = self.client.get_workflow_handle(request_id)
            described = await handle.describe(rpc_timeout=PROMPTLY)
        if described.workflow_type != WORKFLOW_TYPE:
            raise RunNotFound
        return described

    async def read(
        self, request_id: str, execution_id: str | None = None, meter: Meter | None = None
    ) -> RunRecord:
        execution_id = execution_id or (await self.describe(request_id)).run_id
        reader = HistoryReader(self.client.data_converter, execution_id, meter)
        async for page in self._pages(request_id, execution_id):
            await reader.read(page)
        return reader.record()

    async def follow(self, request_id: str) -> AsyncIterator[HistoryReader]:
        """Yields on catching up and whenever the history has grown, until the run has closed."""
        latest = await self.describe(request_id)
        reader = HistoryReader(self.client.data_converter, latest.run_id)
        async for page in self._pages(request_id, latest.run_id, wait_new_event=True):
            await reader.read(page)
            if page[-1].event_id >= latest.history_length - _UNCOMMITTED_EVENTS:
                yield reader

    async def cancel(self, request_id: str) -> None:
        with temporal_errors():
            await self.client.get_workflow_handle(request_id).cancel(rpc_timeout=PROMPTLY)

    async def signal(self, request_id: str, signal: Signal) -> None:
        """Raises FlowError if the run refuses it. On return it is in the run's history."""
        message = SignalMessage(request_id=request_id, inline_bytes=limits.KIB, signal=signal)
        handle = self.client.get_workflow_handle(request_id)
        try:
            with temporal_errors():
                async with asyncio.timeout(_FOR_A_WORKER.total_seconds()):
                    await handle.execute_update(SIGNAL_UPDATE, message)
        except (TimeoutError, WorkflowUpdateRPCTimeoutOrCancelledError):
            raise TemporalUnavailable("No worker took the signal.") from None
        except WorkflowUpdateFailedError as error:
            if isinstance(refusal := error.cause, ApplicationError) and refusal.type in REFUSALS:
                raise FlowError(refusal.type, refusal.message) from None
            raise RunNotFound from error  # It closed before it could answer.

    async def is_reachable(self) -> bool:
        with contextlib.suppress(RPCError):
            return await self.client.service_client.check_health(timeout=PROMPTLY)
        return False

    async def _pages(
        self, request_id: str, execution_id: str, **options: Any
    ) -> AsyncIterator[list[HistoryEvent]]:
        request = GetWorkflowExecutionHistoryRequest(
            namespace=self.client.namespace,
            execution=WorkflowExecution(workflow_id=request_id, run_id=execution_id),
            skip_archival=True,
            **options,
        )
        while True:
            with temporal_errors():
                page = await self.client.workflow_service.get_workflow_execution_history(
                    request, retry=True, timeout=None if request.wait_new_event else PROMPTLY
                )
            if page.history.events:
                yield list(page.history.events)
            if not page.next_page_token:
                return
            request.next_page_token = page.next_page_token
