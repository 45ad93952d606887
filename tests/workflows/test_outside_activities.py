"""The `activity` adapter kind, against a separate worker process."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.encryption.keys import OLD
from tests.flows import flow
from tests.servers.product import running_product


@pytest.fixture(scope="module", autouse=True)
def outside_worker(temporal_address):
    script = Path(__file__).with_name("outside_worker.py")
    command = [sys.executable, "-I", script, temporal_address, "scoring"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        yield
        process.kill()


@pytest.fixture
def adapters():
    return {
        "Scoring": {"kind": "activity", "task_queue": "scoring"},
        "Deserted": {"kind": "activity", "task_queue": "deserted", "wait_ms": 200},
    }


def calling(name, settings=None, adapter="Scoring", args=None, **fields):
    slot = {"adapter": adapter, "args": {"name": name, **(args or {})}, **fields}
    return flow("req -> a -> res", a=slot, settings=settings)


async def test_an_activity_gets_its_input_and_gives_its_result(product, mode):
    reply, trace = await product.run(
        calling("score", mode, args={"input": "{{ input }}"}), {"total": 2**70}
    )
    assert reply.json == {"risk": 2**71}
    assert [attempt["adapter"] for attempt in trace.node("a")["attempts"]] == ["Scoring"]


async def test_its_worker_needs_no_key_and_its_calls_are_counted(
    temporal_address, tmp_path, adapters
):
    async with running_product(temporal_address, tmp_path, adapters, encryption_keys=OLD) as it:
        reply, _ = await it.run(calling("score", args={"input": "{{ input }}"}), {"total": 2})
        await it.services.recent.flush(patience_s=60)
    assert reply.json == {"risk": 4}
    labels = {"flow": "example", "node": "a", "adapter": "Scoring", "code": "ok"}
    assert it.services.metrics.registry.get_sample_value("tracewalk_calls_total", labels) == 1


async def test_an_activity_may_take_and_give_nothing(product):
    reply, trace = await product.run(calling("ping"))
    assert (reply.json, trace.outcome("a")) == (None, "ok")


async def test_a_large_input_stays_readable_to_its_worker(product):
    reply, _ = await product.run(calling("size", args={"input": "{{ input }}"}), "x" * 900_000)
    assert reply.json == 900_000


async def test_an_input_past_temporals_limit_fails_the_node_by_name(product):
    reply, _ = await product.run(calling("size", args={"input": "{{ input }}"}), "x" * 3_000_000)
    assert (reply.json["code"], reply.json["node_id"]) == ("too_large", "a")


async def test_large_inputs_are_spread_over_several_tasks(product):
    slot = {"adapter": "Scoring", "args": {"name": "size", "input": "{{ input }}"}}
    slots = {f"c{n}": slot for n in range(7)}
    definition = flow(*(f"req -> {name} -> m" for name in slots), "m -> res", **slots)
    reply, _ = await product.run(definition, "x" * 900_000)
    assert reply.json == dict.fromkeys(slots, 900_000)


async def test_a_failure_is_retried_only_if_the_node_says_so(product):
    reply, trace = await product.run(calling("flaky", idempotent=True, retry={"attempts": 2}))
    assert (reply.status, trace.attempts("a")) == (200, ["activity_failed", None])
    reply, trace = await product.run(calling("flaky"))
    assert (reply.status, trace.attempts("a")) == (502, ["activity_failed"])
    assert "Locked" in reply.json["detail"]
    assert "ledger_7" not in reply.json["detail"]


async def test_a_late_answer_leaves_the_outcome_unknown(product):
    reply, _ = await product.run(calling("stall", timeout_ms=200, fallback=[{"value": 0}]))
    assert reply.json["code"] == "outcome_unknown"


async def test_a_result_that_is_not_json_fails_the_node(product):
    reply, _ = await product.run(calling("binary"))
    assert (reply.status, reply.json["code"]) == (502, "invalid_response")


async def test_a_queue_with_no_worker_fails_the_call_as_never_sent(product):
    reply, trace = await product.run(calling("score", adapter="Deserted", fallback=[{"value": 0}]))
    assert (reply.json, trace.outcome("a")) == (0, "fallback/no_worker")
