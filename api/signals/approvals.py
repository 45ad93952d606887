"""Finds pending approvals. Temporal says which runs have any, and their traces say what for."""

import contextlib
from collections.abc import Iterator
from datetime import datetime, timedelta

from api.gathering import gather_each
from api.runs.reading import present
from api.services import Services
from api.signals.schemas import Approval, ApprovalList
from dagdefs.nodes.wait import WaitSignal
from dagdefs.record import RunRecord
from dagdefs.trace import NodeStatus
from workflows.approvals import runs_awaiting_approval
from workflows.runs import RunNotFound

_RUNS = 50


async def pending_approvals(
    using: Services, flow: str | None, before: datetime | None
) -> ApprovalList:
    runs = await runs_awaiting_approval(using.runs, flow, before, _RUNS)

    async def read(request_id: str) -> list[Approval]:
        with contextlib.suppress(RunNotFound):
            record = await present(using, await using.runs.read(request_id), is_erased=False)
            return list(_approvals_in(record))
        return []

    found = await gather_each(read, runs)
    return ApprovalList(
        approvals=[approval for some in found for approval in some],
        next_before=min(runs.values()) if len(runs) == _RUNS else None,
    )


def waits_in(record: RunRecord) -> list[WaitSignal]:
    nodes = record.plan.definition.nodes
    return [WaitSignal.model_validate(it) for it in nodes if it["type"] == WaitSignal.type_name]


def _approvals_in(record: RunRecord) -> Iterator[Approval]:
    trace = record.trace
    nodes = {node.node_id: node for node in trace.nodes}
    for wait in waits_in(record):
        node = nodes[wait.id]
        if wait.approval and node.status is NodeStatus.RUNNING and node.started_at:
            yield Approval(
                request_id=trace.request_id,
                flow=trace.flow,
                version=trace.version,
                business_key=trace.business_key,
                node_id=wait.id,
                name=wait.signal_name(),
                message=node.message,
                payload_schema=wait.payload_schema,
                since=node.started_at,
                expires_at=node.started_at + timedelta(milliseconds=wait.timeout_ms),
            )
