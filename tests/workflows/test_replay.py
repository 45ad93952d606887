"""Today's code must carry on, and read, the runs that earlier code started."""

import asyncio
import json
import random

import pytest
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer
from temporalio.workflow import NondeterminismError

from dagdefs.nodes.built_in import BUILT_IN_NODES
from dagdefs.nodes.contract import Result
from dagdefs.nodes.decision import Decision
from dagdefs.nodes.job import JobNode
from tests.flows import flow, post
from tests.servers.backend import Answer
from tests.workflows.recording import HISTORIES, RECORDED
from workflows.blobs import DirectoryBlobs
from workflows.flow import Flow
from workflows.history import HistoryReader
from workflows.payloads import data_converter

CONVERTER = data_converter(DirectoryBlobs(HISTORIES))


def recorded(name):
    stored = json.loads((HISTORIES / f"{name}.json").read_text())
    trace = stored.pop("trace")
    return WorkflowHistory.from_json(trace["request_id"], stored), trace


async def trace_of(history, length=None):
    reader = HistoryReader(CONVERTER, history.run_id)
    await reader.read(history.events[:length])
    return reader.record().trace


async def replay(history):
    await Replayer(workflows=[Flow], data_converter=CONVERTER, debug_mode=True).replay_workflow(
        history
    )


@pytest.mark.parametrize("name", RECORDED)
async def test_a_recorded_history_replays_and_gives_the_trace_it_gave_then(name):
    history, trace = recorded(name)
    await replay(history)
    assert (await trace_of(history)).model_dump(mode="json") == trace


def test_every_node_type_ran_in_a_recorded_history():
    nodes = [node for name in RECORDED for node in recorded(name)[1]["nodes"]]
    ran = {node["type"] for node in nodes if "started_at" in node}
    assert ran == {declared.type_name for declared in (*BUILT_IN_NODES, JobNode)}


async def test_a_change_of_behaviour_fails_the_replay(monkeypatch):
    monkeypatch.setattr(Decision, "run", lambda self, scope: Result(scope.input, "no"))
    with pytest.raises(NondeterminismError):
        await replay(recorded("standard")[0])


@pytest.mark.parametrize("name", RECORDED)
async def test_every_beginning_of_a_history_gives_a_trace_that_the_rest_bears_out(name):
    history, final = recorded(name)
    ends = {node["node_id"]: node["status"] for node in final["nodes"]}
    for length in range(1, len(history.events)):
        trace = await trace_of(history, length)
        assert trace.status == "running"
        assert [node.node_id for node in trace.nodes] == list(ends)
        assert all(
            node.status in ("pending", "running", ends[node.node_id]) for node in trace.nodes
        )


async def test_a_local_read_that_is_committed_before_its_journal_page_is_ok():
    history, _ = recorded("express")
    marker = next(it for it in history.events if it.HasField("marker_recorded_event_attributes"))
    trace = await trace_of(history, marker.event_id)
    statuses = {node.node_id: node.status for node in trace.nodes}
    assert (statuses["plain"], statuses["flaky"]) == ("ok", "running")


@pytest.mark.parametrize("seed", range(8))
async def test_calls_that_end_in_any_order_replay_the_same(product, backend, mode, seed):
    chance = random.Random(seed)
    names = [f"c{n}" for n in range(10)]
    paths = [
        f"{chance.choice(['req', 'req', *names[:n]])} -> {name}" for n, name in enumerate(names)
    ]
    retried = {"retry": {"attempts": 2, "backoff_ms": 5}, "fallback": [{"value": None}]}
    described = {name: post() if chance.random() < 0.15 else retried for name in names}
    for name in names:
        release = asyncio.Event()
        asyncio.get_running_loop().call_later(chance.uniform(0.05, 0.25), release.set)
        backend.script(name, Answer(status=chance.choice([200, 200, 503]), after=release), Answer())
    settings = mode | {"dispatch": chance.choice(["layers", "ready"]), "timeout_ms": 50_000}
    reply, _ = await product.run(flow(*paths, settings=settings, **described))
    await replay(await product.handle(reply.request_id).fetch_history())
