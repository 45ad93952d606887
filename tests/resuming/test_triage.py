import uuid

from temporalio import workflow
from temporalio.worker import Worker

from tests.archive.runs import events
from tests.flows import flow, node
from tests.resuming.incident import CHECKOUT, failed_orders, finished, groups
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tests.waiting import until


@workflow.defn(name="Other", sandboxed=False)
class NotAFlow:
    @workflow.run
    async def run(self) -> None:
        pass


async def stalls_when(product, cause):
    async def probe():
        found = await product.get("/v1/triage/stalls", after_s=0)
        return [run["cause"] for run in found["stuck"]] == [cause] and found

    return await until(probe, f"one run with {cause}")


async def test_failures_are_grouped_by_cause_until_they_are_resumed(stored, backend):
    first, *_ = await failed_orders(stored, backend, 3)
    backend.script("charge", Answer(status=402))
    await stored.call({"order": 4})

    async def told(**filters):
        names = ("count", "flow", "version", "failed_node", "error_code")
        return [tuple(group[name] for name in names) for group in await groups(stored, **filters)]

    ship, charge = (3, "example", 1, "ship", "http_401"), (1, "example", 1, "charge", "http_402")
    assert await told() == [ship, charge]
    earlier, later = await groups(stored)
    assert earlier["first_at"] <= earlier["last_at"] < later["first_at"]
    assert await told(since=later["first_at"]) == [charge]
    await finished(stored, first)
    assert await told(failed_node="ship") == [(2, *ship[1:])]


async def test_a_call_that_no_worker_takes_is_stuck_but_a_sleep_is_not(temporal_address, tmp_path):
    queue = uuid.uuid4().hex
    adapters = {"Scoring": {"kind": "activity", "task_queue": queue}}
    async with running_product(temporal_address, tmp_path, adapters) as product:
        await product.start(flow("req -> wait", wait=node("util.delay", ms=3_600_000)), name="nap")
        scoring = {"adapter": "Scoring", "args": {"name": "score"}}
        waiting = await product.start(flow("req -> risk", risk=scoring))
        found = await stalls_when(product, "activity_not_taken")
        [run] = found["stuck"]
        assert (run["request_id"], run["node_id"], run["task_queue"]) == (waiting, "risk", queue)
        assert found["open_runs"] == 2
        workers = [(it["adapters"], it["workers"]) for it in found["queues"]]
        assert workers == [([], 1), (["Scoring"], 0)]
        assert (await product.get("/v1/triage/stalls", after_s=3600))["stuck"] == []

        await product.start(flow("req -> n", n=node("flow.foreach", call=scoring)), [1], "list")

        async def stuck_in_list():
            return (await product.get("/v1/triage/stalls", after_s=0, flow="list"))["stuck"]

        [batch] = await until(stuck_in_list, "the stuck item")
        assert (batch["flow"], batch["node_id"]) == ("list:n", "n[0]")


async def test_a_workflow_task_is_stuck_with_no_worker_and_with_one_that_fails_it(
    temporal_address, tmp_path
):
    async with running_product(temporal_address, tmp_path, {}, has_worker=False) as product:
        await product.start(flow("req -> res"))
        found = await stalls_when(product, "workflow_task_not_taken")
        assert found["queues"][0]["workers"] == 0
        runs = product.services.runs
        async with Worker(runs.client, task_queue=runs.task_queue, workflows=[NotAFlow]):
            await stalls_when(product, "workflow_task_failing")


async def test_a_pause_refuses_new_starts_but_not_resends_or_resumes(product, backend, client):
    [old] = await failed_orders(product, backend)
    known, unknown = ({"headers": {"Idempotency-Key": key}} for key in "ab")
    before = await product.call({"order": 1}, **known)
    assert (await client("pause", "example", "--reason=The carrier is down")).returncode == 0
    await product.publish(CHECKOUT | {"description": "Mended"})

    for options in ({}, unknown):
        refusal = await product.call({"order": 2}, **options)
        assert (refusal.status, refusal.json["code"]) == (409, "flow_paused")
    assert (await product.call({"order": 1}, **known)).request_id == before.request_id
    assert (await finished(product, old))["status"] == "ok"

    assert (await client("unpause", "example")).returncode == 0
    assert (await product.call({"order": 2}, **unknown)).status == 200
    [paused], [unpaused] = [await events(product, kind=kind) for kind in ("pause", "unpause")]
    assert (paused["detail"], unpaused["flow"]) == ({"reason": "The carrier is down"}, "example")
