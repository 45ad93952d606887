"""Runs across changes of keys, and among processes that disagree about them."""

import uuid
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from temporalio.api.enums.v1 import EventType
from temporalio.worker import PollerBehaviorSimpleMaximum, Worker

from activities.call import Caller
from tests.encryption.keys import NEW, OLD, key
from tests.flows import flow, post
from tests.servers.product import running_product
from tests.waiting import until
from tracewalk.errors import CommandError
from tracewalk.plugins import load_plugins
from workflows.flow import Flow

CHARGE = flow("req -> charge -> res", charge=post(args={"body": "{{ input }}"}))
LARGE = "x" * 200_000


@pytest.fixture
def process(temporal_address, tmp_path, adapters):
    """One more API on the same queue and data. A test starts its worker, if it wants one."""
    shared = {"has_worker": False, "task_queue": f"test-{uuid.uuid4().hex}"}
    return lambda keys: running_product(
        temporal_address, tmp_path, adapters, encryption_keys=keys, **shared
    )


def calls_only(product):
    """With one poller, so that two such workers take turns."""
    return Worker(
        product.services.runs.client,
        task_queue=product.settings.task_queue,
        activities=[Caller(product.adapters, load_plugins()).call],
        activity_task_poller_behavior=PollerBehaviorSimpleMaximum(1),
    )


@asynccontextmanager
async def flows_only(product):
    client, queue = product.services.runs.client, product.settings.task_queue
    sticky = {"sticky_queue_schedule_to_start_timeout": timedelta(seconds=1)}
    async with Worker(client, task_queue=queue, workflows=[Flow], debug_mode=True, **sticky):
        yield


@pytest.mark.parametrize(
    ("before", "after"), [(None, OLD), (OLD, f"{NEW},{OLD}")], ids=["on", "new"]
)
async def test_a_run_in_flight_ends_under_the_next_keys(process, backend, before, after):
    async with process(before) as earlier:
        request_id = await earlier.start(CHARGE, LARGE)
    async with process(after) as later, later.worker():
        assert (await later.ended(request_id))["status"] == "ok"
        [*_, closed] = (await later.handle(request_id).fetch_history()).events
    result = closed.workflow_execution_completed_event_attributes.result.payloads[0]
    assert result.metadata["tracewalk-key"].decode() == after.partition(":")[0]
    assert [it.body for it in backend.arrivals] == [LARGE]


async def test_a_worker_without_the_key_leaves_the_run_to_one_that_has_it(
    process, backend, monkeypatch
):
    monkeypatch.setattr("workflows.starting._task_timeout", lambda _: timedelta(seconds=3))
    async with process(OLD) as api, process(NEW) as lacking:
        request_id = await api.start(CHARGE)

        async def failed_task():
            events = (await api.handle(request_id).fetch_history()).events
            kind = EventType.EVENT_TYPE_WORKFLOW_TASK_FAILED
            return [it for it in events if it.event_type == kind]

        async with lacking.worker():
            [event, *_] = await until(failed_task)
        assert "has no key 'old'" in event.workflow_task_failed_event_attributes.failure.message
        refusal = await lacking.send("GET", f"/v1/runs/{request_id}")
        assert (refusal.status, refusal.json["code"]) == (503, "missing_key")
        async with api.worker():
            assert (await api.ended(request_id))["status"] == "ok"
    assert backend.names == ["charge"]


@pytest.mark.parametrize("keys", [None, NEW, key("old", "x")], ids=["none", "other", "same id"])
async def test_a_write_that_a_worker_cannot_decrypt_is_sent_once_by_another(process, backend, keys):
    async with process(OLD) as api, process(keys) as lacking, flows_only(api), calls_only(lacking):
        request_id = await api.start(CHARGE)
        await api.trace_when(request_id, lambda it: len(it.attempts("charge")) > 1)
        assert backend.names == []
        async with calls_only(api):
            trace = await api.ended(request_id)
    assert trace["status"] == "ok"
    assert set(trace.attempts("charge")[:-1]) == {"missing_key"}
    assert backend.names == ["charge"]


async def test_a_write_that_waits_for_a_key_can_be_cancelled(process, backend):
    async with process(OLD) as api, process(None) as lacking, flows_only(api), calls_only(lacking):
        request_id = await api.start(CHARGE)
        await api.trace_when(request_id, lambda it: "missing_key" in it.attempts("charge"))
        await api.send("POST", f"/v1/runs/{request_id}/cancel")
        trace = await api.ended(request_id)
    assert (trace["status"], trace.outcome("charge")) == ("cancelled", "cancelled/cancelled")
    assert backend.names == []


async def test_an_api_that_cannot_read_a_result_does_not_invite_a_resend(process):
    async with process(OLD) as api, process(f"{NEW},{OLD}") as ahead, ahead.worker():
        await api.publish(CHARGE)
        reply = await api.call()
        assert reply.status == 202
        assert (await ahead.ended(reply.request_id))["status"] == "ok"


async def test_a_bad_key_stops_the_start(process):
    with pytest.raises(CommandError, match="TRACEWALK_ENCRYPTION_KEYS: key 2 should be"):
        await process(f"{OLD},short:AAAA").__aenter__()
