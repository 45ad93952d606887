"""Runs a sub-run as a child workflow of the same type."""

import asyncio

from temporalio import exceptions, workflow
from temporalio.api.common.v1 import Payload
from temporalio.common import RawValue

from dagdefs import limits
from dagdefs.nodes.contract import Handover, Reply
from dagdefs.subruns import Child
from dagdefs.trace import CANCELLED, Ending, Failure, RunStatus
from dagdefs.values import load_model
from workflows.flights import End, Flight
from workflows.messages import WORKFLOW_TYPE, RunInput, RunResult
from workflows.payloads import inline_bytes
from workflows.starting import run_input, start_options

# A parent's history holds the input and the result of each of up to hundreds of children.
_MOST_INLINE_BYTES = 32 * limits.KIB
_ENDED_BY_TEMPORAL: dict[type, Failure] = {
    exceptions.CancelledError: CANCELLED,
    exceptions.TerminatedError: Failure(
        code="terminated", message="It was terminated in Temporal."
    ),
    exceptions.TimeoutError: Failure(code="timeout", message="No worker ended it in time."),
    exceptions.WorkflowAlreadyStartedError: Failure(
        code="run_open",
        message="It is still running from before a reset. Resume once it has ended.",
    ),
}
_LOST = Failure(code="internal_error", message="Temporal did not say how it ended.")


def start_child(child: Child, parent: RunInput) -> Flight:
    run = run_input(
        child.plan,
        child.request,
        parent.indexes_key,
        request_id=child.request_id,
        inline_bytes=min(inline_bytes(child.plan), parent.inline_bytes, _MOST_INLINE_BYTES),
        version=child.version or parent.version,
        caller=parent.caller,
        trace_context=parent.trace_context,
        resumption=child.resumption,
        parent=child.parent,
        seed=child.seed,
    )
    is_unwanted = asyncio.Event()

    async def see_through() -> RawValue:
        """Cancelling this task instead would lose the handover of a child that is just starting."""
        options = start_options(child.plan, run)
        handle = await workflow.start_child_workflow(WORKFLOW_TYPE, result_type=RawValue, **options)
        await workflow.wait_condition(lambda: handle.done() or is_unwanted.is_set())
        handle.cancel()
        result: RawValue = await handle
        return result

    pending = asyncio.create_task(see_through())
    return Flight([child.node_id], pending, _replies, withdraw=is_unwanted.set, is_write=True)


def _replies(end: End) -> list[Reply]:
    if isinstance(end, exceptions.ChildWorkflowError) and end.cause:
        end = end.cause
    if isinstance(end, exceptions.ApplicationError) and end.details:
        end = end.details[0].payload
    if isinstance(end, Payload):
        data = end.data
        return [Reply(handover=load_model(RunResult, data).handover, size=len(data))]
    ending = Ending(status=RunStatus.FAILED, error=_ENDED_BY_TEMPORAL.get(type(end), _LOST))
    return [Reply(handover=Handover.in_doubt(ending))]
