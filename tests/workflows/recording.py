"""Records the histories that test_replay.py replays: `python -m tests.workflows.recording`.

It only adds what is missing. A recorded history stands for runs in flight, so it is never redone.
"""

import asyncio
import json
import tempfile
from pathlib import Path

from tests.flows import decision, each, flow, node, other, post, predicate, transform, undone
from tests.servers.backend import Answer, ScriptedBackend
from tests.servers.product import running_product
from tests.servers.temporal import headless_temporal

HISTORIES = Path(__file__).with_name("histories")
BODY = {"tier": "gold", "total": 120}


def _composite(mode):
    return flow(
        "req -> flaky -> d.yes -> t -> m -> res",
        "d.no -> perks -> m",
        "req -> down -> m",
        "req -> plain -> m",
        "flaky ~use_result~> pay -> m",
        settings={"mode": mode, "business_key": "{{ nodes.plain }}", "timeout_ms": 60_000},
        flaky={"args": {"path": f"/flaky-{mode}"}, "retry": {"attempts": 2, "backoff_ms": 10}},
        d=decision("tier", "eq", "gold"),
        t=transform({"double": "{{ multiply(request.body.total, `2`) }}"}),
        perks={"required": True},
        down={"fallback": [other("/cache")]},
        plain=node("adapter"),
        pay=post(),
    )


SCENARIOS = {
    "standard": _composite("standard"),
    "express": _composite("express"),
    "routers": flow(
        "req -> guard -> only -> size.large -> wait -> first -> both -> text -> log -> res",
        "size.default -> small",
        "req -> held -> first",
        "req -> down -> attempt.error -> both",
        req=node("source"),
        guard=node("util.guard", **predicate("total", "present")),
        only=node("router.filter", **predicate("tier", "in", ["gold"])),
        size=node(
            "router.switch",
            field_path="total",
            cases=[{"port": "large", "operator": "gt", "value": 99}],
        ),
        wait=node("util.delay", ms=20),
        first=node("router.race"),
        attempt=node("router.try"),
        both=node("router.all"),
        text=node("template.string", template="caught {{ input.attempt.code }}"),
        log=node("util.log", message="{{ input }}"),
    ),
    "failed": flow("req -> down -> res", "req -> wait", wait=node("util.delay", ms=60_000)),
    "timed_out": flow("req -> held -> res", settings={"timeout_ms": 300}),
    "cancelled": flow("req -> held -> res", "req -> wait", wait=node("util.delay", ms=60_000)),
    "no_worker": flow("req -> a", a={"adapter": "Outside", "args": {"name": "score", "input": 1}}),
    "compensated": flow(
        "req -> hold -> ask.approved -> lines -> sub -> down",
        hold=undone("/release"),
        ask=node("wait.signal", approval=True),
        lines=each(undone("/recall"), items=[1, 2]),
        sub=node("flow.call", flow="failed"),
    ),
}
RECORDED = [*SCENARIOS, "batch", "sub_flow", "undoing"]


def _script(backend):
    backend.hold("held")
    backend.script("down", Answer(status=503))
    for mode in ("standard", "express"):
        backend.script(f"flaky-{mode}", Answer(status=500), Answer())


def _anonymous(value):
    """Without what would name the machine that made it."""
    if isinstance(value, list):
        return [_anonymous(member) for member in value]
    if not isinstance(value, dict):
        return value
    private = ("identity", "stackTrace", "normalName", "binaryChecksum", "workerVersion")
    kept = {key: _anonymous(member) for key, member in value.items() if key not in private}
    return kept | {"name": "sticky"} if value.get("kind") == "TASK_QUEUE_KIND_STICKY" else kept


async def _record(product, name):
    request_id = await product.start(SCENARIOS[name], BODY, name)
    if name == "cancelled":
        await product.trace_when(request_id, lambda trace: trace.outcome("held") == "running")
        await product.handle(request_id).cancel()
    if name == "compensated":
        await product.trace_when(request_id, lambda trace: trace.outcome("ask") == "running")
        await product.send("POST", f"/v1/runs/{request_id}/signals/ask", json={"approved": True})
        trace = await product.ended(request_id)
        await _save(product, "batch", *trace.node("lines")["sub_runs"])
        await _save(product, "sub_flow", *trace.node("sub")["sub_runs"])
        await _save(product, "undoing", *trace.node("lines")["compensation"]["sub_runs"])
    await _save(product, name, request_id)


async def _save(product, name, request_id):
    trace = await product.ended(request_id)
    history = _anonymous((await product.handle(request_id).fetch_history()).to_json_dict())
    (HISTORIES / f"{name}.json").write_text(
        json.dumps({"trace": trace, **history}, indent=1) + "\n"
    )


async def main(folder):
    async with headless_temporal(folder / "temporal") as temporal, ScriptedBackend() as backend:
        _script(backend)
        adapters = {
            "Backend": {"kind": "http", "base_url": backend.url},
            "Outside": {"kind": "activity", "task_queue": "deserted", "wait_ms": 100},
        }
        async with running_product(temporal.address, folder, adapters) as product:
            for name, definition in SCENARIOS.items():
                await product.publish(definition, name)
                if not (HISTORIES / f"{name}.json").exists():
                    await _record(product, name)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch)))
