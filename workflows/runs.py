"""Starts, watches and stops runs, from outside the workflow."""

import contextlib
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.enums.v1 import HistoryEventFilterType
from temporalio.api.history.v1 import HistoryEvent
from temporalio.api.workflowservice.v1 import GetWorkflowExecutionHistoryRequest
from temporalio.client import Client, WorkflowExecutionDescription
from temporalio.common import (
    RawValue,
    SearchAttributePair,
    TypedSearchAttributes,
    WorkflowIDReusePolicy,
)
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from dagdefs import limits
from dagdefs.indexing import may_index
from dagdefs.ledger import render_business_key
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.resumption import Resumption
from dagdefs.templates import Text
from dagdefs.trace import Ending, Request
from workflows.captions import run_details, run_summary
from workflows.history import HistoryReader, ending_of
from workflows.messages import BUSINESS_KEY, FLOW_NAME, FLOW_VERSION, WORKFLOW_TYPE, RunInput
from workflows.payloads import inline_bytes, json_payload

PROMPTLY = timedelta(seconds=3)
_UNCOMMITTED_EVENTS = 2  # A workflow task under way can be counted before it can be fetched.


class RunNotFound(Exception):
    """Temporal never had the run, or has deleted it."""


class TemporalUnavailable(Exception):
    pass


@contextlib.contextmanager
def temporal_errors() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND and "amespace" not in error.message:
            raise RunNotFound from error
        raise TemporalUnavailable(error.message) from error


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
        key, told = _business_key(plan, request), self._disclosure
        description = plan.definition.description if told.descriptions else None
        run = RunInput(
            request_id=request_id,
            inline_bytes=inline_bytes(plan),
            version=version,
            request=request,
            business_key=key,
            indexes_key=told.business_keys and may_index(plan, request, key),
            trace_context=trace_context or {},
            caller=caller,
            resumption=resumption,
        )
        with temporal_errors(), contextlib.suppress(WorkflowAlreadyStartedError):
            handle = await self.client.start_workflow(
                WORKFLOW_TYPE,
                args=[run, RawValue(json_payload(plan.packed, run))],
                id=request_id,
                task_queue=self.task_queue,
                id_reuse_policy=WorkflowIDReusePolicy.REJECT_DUPLICATE,
                run_timeout=_backstop(plan),
                task_timeout=_task_timeout(plan),
                search_attributes=_search_attributes(plan, run),
                static_summary=run_summary(plan.flow, version),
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

    async def read(self, request_id: str, execution_id: str | None = None) -> RunRecord:
        execution_id = execution_id or (await self.describe(request_id)).run_id
        reader = HistoryReader(self.client.data_converter, execution_id)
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


def _business_key(plan: Plan, request: Request) -> str | None:
    if plan.definition.business_key is None:
        return None
    return render_business_key(Text(plan.definition.business_key), request, {})


def _search_attributes(plan: Plan, run: RunInput) -> TypedSearchAttributes:
    pairs: list[SearchAttributePair[Any]] = [
        SearchAttributePair(FLOW_NAME, plan.flow),
        SearchAttributePair(FLOW_VERSION, run.version),
    ]
    if run.business_key and run.indexes_key:
        pairs.append(SearchAttributePair(BUSINESS_KEY, run.business_key))
    return TypedSearchAttributes(pairs)


def _backstop(plan: Plan) -> timedelta | None:
    """Ends a run whose time is up even if no worker does, once any write could have finished."""
    if plan.definition.timeout_ms is None:
        return None
    longest_call = max(node.get("timeout_ms", 60_000) for node in plan.definition.nodes)
    longest_wait = max((it.wait_ms or 0 for it in plan.adapters.values()), default=0)
    return timedelta(
        milliseconds=plan.definition.timeout_ms + longest_call + longest_wait, seconds=30
    )


def _task_timeout(plan: Plan) -> timedelta:
    """A worker that takes over a run must replay all of it within one task."""
    return timedelta(seconds=10 + 100 * plan.waits // limits.CALLS)
