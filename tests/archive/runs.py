"""A flow, and what the tests of the archive and the audit log do to its runs."""

import uuid

import sqlalchemy as sa
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import (
    DeleteWorkflowExecutionRequest,
    ResetWorkflowExecutionRequest,
)

from dagdefs.trace import Request
from tests.flows import decision, flow, node
from tests.waiting import until
from workflows.listing import find_execution

ORDER = flow(
    "req -> log -> d",
    "d.yes -> perks -> m",
    "d.no -> plain -> m -> res",
    log=node("util.log", message="For {{ request.body.name }}"),
    d=decision("tier", "eq", "premium"),
    res={"body": {"z": "{{ request.body }}", "a": "{{ input }}"}},
    settings={"business_key": "{{ request.body.order }}"},
)


def order(**fields):
    return {"order": "A-1", "name": "Ada Quill", "tier": "standard", **fields}


async def events(product, **filters):
    return (await product.get("/v1/audit/events", limit=1000, **filters))["events"]


async def listed(product, **filters):
    return (await product.get("/v1/runs", **filters))["runs"]


async def archived(product, request_id, count=1):
    async def probe():
        found = await events(product, kind="run", request_id=request_id)
        return len(found) >= count and found

    return await until(probe, f"{request_id} in the archive")


async def readings(product, request_id):
    """Everything that the API says of a run, byte for byte."""
    nodes = [f"/nodes/{it['node_id']}" for it in (await product.trace(request_id))["nodes"]]
    paths = ["", "/trace", "/overlay", "/events", *nodes]
    replies = {it: await product.send("GET", f"/v1/runs/{request_id}{it}") for it in paths}
    assert {reply.status for reply in replies.values()} == {200}
    return {path: reply.body for path, reply in replies.items()}


async def delete_history(services, request_id, execution_id=None):
    execution = WorkflowExecution(workflow_id=request_id, run_id=execution_id)
    request = DeleteWorkflowExecutionRequest(namespace="default", workflow_execution=execution)
    await services.runs.client.workflow_service.delete_workflow_execution(request)

    async def is_gone():
        return await find_execution(services.runs, request_id, execution_id) is None

    await until(is_gone, "Temporal to delete the history")


async def reset(product, request_id):
    request = ResetWorkflowExecutionRequest(
        namespace="default",
        workflow_execution=WorkflowExecution(workflow_id=request_id),
        workflow_task_finish_event_id=4,
        request_id=uuid.uuid4().hex,
    )
    await product.services.runs.client.workflow_service.reset_workflow_execution(request)


async def start_unseen(services, body=None, name="example"):
    """As a schedule would, without the API."""
    request_id, runnable = uuid.uuid4().hex, await services.runnables.to_start(name, None)
    await services.runs.start(request_id, runnable.plan, runnable.version, Request(body=body))
    return request_id


async def sql(services, statement, **values):
    def execute(session):
        result = session.connection().execute(sa.text(statement), values)
        return result.all() if result.returns_rows else None

    return await services.database.write(execute)


async def everything_stored(services):
    tables = await services.database.read(lambda it: sa.inspect(it.connection()).get_table_names())
    return repr([list(map(tuple, await sql(services, f"SELECT * FROM {it}"))) for it in tables])


async def metric(product, name):
    lines = (await product.send("GET", "/metrics")).body.decode().splitlines()
    return next(float(it.split()[1]) for it in lines if it.startswith(f"tracewalk_{name} "))
