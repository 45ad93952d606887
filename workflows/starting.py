"""What Temporal is told as a run starts, whether the API starts it or its parent does."""

from datetime import timedelta
from typing import Any

from temporalio.common import RawValue, SearchAttributePair, TypedSearchAttributes

from dagdefs import limits
from dagdefs.indexing import may_index
from dagdefs.ledger import render_business_key
from dagdefs.nodes.foreach import ForEach
from dagdefs.plan import Plan
from dagdefs.templates import Text
from dagdefs.trace import Request
from workflows.captions import run_summary
from workflows.messages import BUSINESS_KEY, FLOW_NAME, FLOW_VERSION, RunInput
from workflows.payloads import json_payload


def run_input(plan: Plan, request: Request, indexes_keys: bool, **fields: Any) -> RunInput:
    key = _business_key(plan, request)
    indexes_key = indexes_keys and may_index(plan, request, key)
    return RunInput(request=request, business_key=key, indexes_key=indexes_key, **fields)


def start_options(plan: Plan, run: RunInput) -> dict[str, Any]:
    return {
        "args": [run, RawValue(json_payload(plan.packed, run))],
        "id": run.request_id,
        "run_timeout": _backstop(plan),
        "task_timeout": _task_timeout(plan),
        "search_attributes": _search_attributes(plan, run),
        "static_summary": run_summary(plan.flow, run.version),
    }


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
    """Ends a run whose time is up even if no worker does, once any write could have finished.

    Nothing bounds how long sub-runs take to stop, and a compensation must not be cut off.
    """
    if plan.definition.timeout_ms is None or plan.has_sub_runs:
        return None
    calls = (node for node in plan.definition.nodes if "adapter" in node)
    longest_call = max((it.get("timeout_ms", 60_000) for it in calls), default=0)
    longest_wait = max((it.wait_ms or 0 for it in plan.adapters.values()), default=0)
    return timedelta(
        milliseconds=plan.definition.timeout_ms + longest_call + longest_wait, seconds=30
    )


def _task_timeout(plan: Plan) -> timedelta:
    """A worker that takes over a run must replay all of it within one task.

    That renders every item of a list again, and no plan tells how long its lists will be.
    """
    has_lists = any(it["type"] == ForEach.type_name for it in plan.definition.nodes)
    return timedelta(seconds=max(10 + 100 * plan.waits // limits.CALLS, 30 * has_lists))
