"""The one workflow. It interprets whichever plan it is given."""

import asyncio

from temporalio import workflow
from temporalio.common import RawValue
from temporalio.exceptions import ApplicationError

from dagdefs.nodes.contract import Handover
from dagdefs.plan_cache import graph_of
from dagdefs.trace import Ending, Failure, RunStatus
from workflows.driver import Driver
from workflows.messages import ERROR_CODE, FAILED_NODE, WORKFLOW_TYPE, RunInput, RunResult


# The import rules keep dagdefs free of I/O and clocks, which is what the sandbox would check.
@workflow.defn(name=WORKFLOW_TYPE, sandboxed=False)
class Flow:
    @workflow.run
    async def run(self, run: RunInput, plan: RawValue) -> RunResult:
        result = await _interpret(run, plan.payload.data)
        ending = result.told()
        # A cancelled workflow can give nothing, and a parent needs to know what there is to undo.
        if ending.status is RunStatus.CANCELLED and run.parent is None:
            raise asyncio.CancelledError
        if ending.error:
            raise _failed(ending.error, result)
        return result


async def _interpret(run: RunInput, packed_plan: bytes) -> RunResult:
    try:
        return await Driver(run, graph_of(packed_plan)).run()
    except Exception as error:  # Left alone, it would fail the workflow task again and again.
        workflow.logger.exception("The run cannot go on")
        message = f"The worker could not run this flow ({type(error).__name__}): see its log."
        failure = Failure(code="internal_error", message=message)
        ending = Ending(status=RunStatus.FAILED, error=failure)
        return RunResult.of(run, Handover.in_doubt(ending))


def _failed(error: Failure, result: RunResult) -> ApplicationError:
    attributes = [ERROR_CODE.value_set(error.code)]
    attributes += [FAILED_NODE.value_set(error.node_id)] if error.node_id else []
    workflow.upsert_search_attributes(attributes)
    where = f"{error.node_id} failed with {error.code}" if error.node_id else error.code
    return ApplicationError(
        f"{where}: {error.message}", result, type=error.code, non_retryable=True
    )
