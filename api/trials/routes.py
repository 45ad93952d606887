"""Routes that try a draft. None of them stores anything or calls a backend."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse

from api.access.roles import Calling, Permission, needs
from api.audit.parts import Part
from api.bodies import read_body
from api.errors import ApiError, problems
from api.flows import store
from api.flows.drafts import FLOW_FILE, YamlResponse
from api.parameters import FlowNameInPath, RequestIdInPath
from api.runs.reading import find_record
from api.runs.schemas import NodeDetail
from api.services import Services, Using
from api.trials import past_runs
from api.trials.backtest import Backtesting, in_turn
from api.trials.cases import Suite, read_suite
from api.trials.checking import Checked, check_case
from api.trials.coverage import Coverage
from api.trials.recording import sub_run_ids
from api.trials.reports import Backtest
from api.trials.saving import as_test_file
from api.trials.schemas import BacktestFilters, CaseResult, MockRun, TestOrder, TestResults
from api.trials.tracing import record_of
from api.trials.verdicts import Judge
from dagdefs import limits
from dagdefs.errors import InvalidDefinition
from dagdefs.explain import Explainer
from dagdefs.graph import Graph
from dagdefs.record import RunRecord
from dagdefs.registry import REGISTRY
from workflows.runs import RunNotFound

router = APIRouter(prefix="/v1", tags=["trials"], responses=problems(422, 503))

MOST_SUB_RUNS_SAVED = 200
_MAY_TRY = needs(Permission.PUBLISH, Permission.OPERATE)


class JsonLines(StreamingResponse):
    media_type = "application/jsonl"


@router.post("/flows/{name}/tests", dependencies=[_MAY_TRY], responses=problems(400, 415))
async def run_tests(name: FlowNameInPath, order: TestOrder, using: Using) -> TestResults:
    """Run a draft on the mocks of each case, on virtual time."""
    graph = await _load_draft(using, name, order.definition.encode())
    return await in_turn(partial(_run_tests, graph, await _read_tests(order.tests), order.show))


@router.post(
    "/flows/{name}/backtest",
    dependencies=[_MAY_TRY],
    response_class=JsonLines,
    responses={200: {"model": Backtest, "description": "One on each line"}} | problems(413, 415),
    openapi_extra=FLOW_FILE,
)
async def backtest_draft(
    name: FlowNameInPath,
    filters: Annotated[BacktestFilters, Query()],
    request: Request,
    using: Using,
    who: Calling,
) -> JsonLines:
    """Feed the flow's archived runs through this draft, with the results that they recorded.

    Each line is the report so far. The last has `is_finished`, or else `error`.
    """
    draft = await _load_draft(using, name, await read_body(request, limits.DEFINITION_BYTES))
    choose = partial(past_runs.choose, flow=name, filters=filters)
    judge = Judge(draft, may_use_sensitive=who.may(Permission.DECODE))
    backtest = Backtesting(using.database, judge, await using.database.read(choose))

    async def lines() -> AsyncIterator[str]:
        async for report in backtest.reports():
            yield f"{report.model_dump_json()}\n"

    return JsonLines(lines(), headers={"X-Accel-Buffering": "no"})


@router.get(
    "/runs/{request_id}/case",
    dependencies=[needs(Permission.READ_RUNS)],
    response_class=YamlResponse,
    responses={200: {"content": {"application/yaml": {"schema": {"type": "object"}}}}}
    | problems(404, 409, 410),
)
async def get_case(request_id: RequestIdInPath, using: Using) -> str:
    """A run that has ended, as a test file of one case. Sensitive values are masked."""
    record = await _whole_record(using, request_id)
    if record.ending is None:
        raise ApiError(409, "run_open", "The run has not ended.", request_id=request_id)
    if record.plan.batch:
        message = "This is a batch of another run. Save that run instead."
        raise ApiError(409, "is_batch", message, request_id=request_id)
    return await in_turn(partial(as_test_file, record, await _sub_runs(using, record)))


async def _load_draft(using: Services, name: str, source: bytes) -> Graph:
    plan = await asyncio.to_thread(REGISTRY.compile, source, using.adapters, name)
    linked = await using.database.read(partial(store.with_callees, plan=plan))
    return await asyncio.to_thread(REGISTRY.load, linked.rebound(using.adapters))


async def _read_tests(text: str) -> Suite:
    try:
        return await asyncio.to_thread(read_suite, text.encode())
    except InvalidDefinition as error:
        first = error.problems[0]
        detail = f"Line {first.line or 1} of the tests: {first.message}"
        raise ApiError(422, "invalid_tests", detail, problems=error.problems) from None


def _run_tests(graph: Graph, suite: Suite, show: int) -> TestResults:
    coverage, results, shown = Coverage(graph), [], None
    for index in range(len(suite.file.cases)):
        checked = check_case(graph, suite, index)
        coverage.add(checked)
        results.append(CaseResult(name=checked.case.name, faults=checked.faults))
        shown = _mock_run(checked) if index == show else shown
    return TestResults(cases=results, coverage=coverage.summary(), shown=shown)


def _mock_run(checked: Checked) -> MockRun | None:
    if checked.simulation is None:
        return None
    case = checked.case
    record = record_of(checked.simulation, case.request_id, case.request, datetime.now(UTC))
    explainer, values = Explainer(record.trace), record.values()
    nodes = [
        NodeDetail(
            node=node,
            why=explainer.why(node),
            input=values.get(node.node_id, (None, None))[0],
            output=values.get(node.node_id, (None, None))[1],
            calls=data.calls if (data := record.data.get(node.node_id)) else (),
        )
        for node in record.trace.nodes
    ]
    return MockRun(trace=record.trace, nodes=nodes, answer=record.ending and record.ending.answer)


async def _whole_record(using: Services, request_id: str) -> RunRecord:
    record = await find_record(using, request_id, Part.ANSWER, Part.PAYLOADS)
    if record.is_erased:
        raise ApiError(410, "erased", "The run's data has been erased.", request_id=request_id)
    return record


async def _sub_runs(using: Services, record: RunRecord) -> dict[str, RunRecord]:
    runs = [record]
    for run in runs:  # It grows as it is gone through.
        for request_id in (it for node in run.trace.nodes for it in sub_run_ids(node)):
            if len(runs) > MOST_SUB_RUNS_SAVED:
                message = f"The run has over {MOST_SUB_RUNS_SAVED} sub-runs, too many for a case."
                raise ApiError(422, "too_large", message)
            with contextlib.suppress(RunNotFound):  # It was cancelled before it began.
                runs.append(await _whole_record(using, request_id))
    return {run.trace.request_id: run for run in runs[1:]}
