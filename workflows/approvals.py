"""Asks Temporal which runs are waiting for a person."""

from datetime import UTC, datetime

from workflows.listing import equals
from workflows.messages import FLOW_NAME, PENDING_APPROVALS
from workflows.runs import PROMPTLY, Runs, temporal_errors


async def runs_awaiting_approval(
    runs: Runs, flow: str | None, before: datetime | None, most: int
) -> dict[str, datetime]:
    """When each started, by request id, newest first. Temporal's index may be a moment behind."""
    terms = [
        equals("TaskQueue", runs.task_queue),
        'ExecutionStatus = "Running"',
        f"{PENDING_APPROVALS.name} > 0",
    ]
    if flow:
        terms.append(equals(FLOW_NAME.name, flow))
    if before:
        terms.append(f'StartTime < "{before.astimezone(UTC).isoformat()}"')
    query = " AND ".join(terms)
    with temporal_errors():
        listed = runs.client.list_workflows(query, limit=most, rpc_timeout=PROMPTLY)
        return {execution.id: execution.start_time async for execution in listed}
