"""Random flows run on Temporal and on mocks, and must agree."""

import asyncio
import os
from collections import Counter
from datetime import UTC, datetime
from random import Random

from api.audit.parts import Part
from api.runs.reading import find_record
from api.trials.tracing import record_of
from api.trials.verdicts import SAME, Judge, PastRun
from tests.dagdefs.graphs import _scenario
from tests.flows import flow, node, other, predicate
from tests.servers.backend import Answer
from tests.trials.trying import archive_has, backtest, checked, idle, linked, saved_case

SEEDS = range(int(os.environ.get("AGREEMENT_FLOWS", "24")))
# A status stands for a failure, and None for a result.
_SCRIPTS = [*[[None]] * 8, [503, None], [429, 503, None], [404, None], [502, None], [500]]
_A_PORT = {"router.switch": "default", "router.try": "ok", "wait.signal": "timeout"}


class Trial:
    """One random flow, with the same answers in a backend's scripts and in a case's mocks."""

    def __init__(self, seed, backend):
        self.name, self._random, self._backend = f"f{seed}", Random(seed), backend
        scenario = _scenario(self._random, races=False)
        self.body, self.mocks, self.flows = scenario.ways, {}, {}
        nodes = [self._varied(it, scenario.connections) for it in scenario.nodes.values()]
        self.definition = {"nodes": nodes, "connections": scenario.connections}
        self.definition["dispatch"] = self._random.choice(["layers", "ready"])
        if self._random.random() < 0.4:
            self._fail_at_the_end()
        if not {"util.delay", "wait.signal"} & {it["type"] for it in nodes}:
            self.definition["mode"] = self._random.choice(["standard", "express"])

    def _varied(self, written, connections):
        name, random = written["id"], self._random
        if written["type"] == "slot":
            return written | self._call(name, _SCRIPTS, has_fallbacks=True)
        if written["type"] not in ("transform", "util.delay", "router.all"):
            return written
        match random.randrange(4):
            case 0:
                call = self._call(name, [[None], [None], [404]])
                return node("flow.foreach", id=name, items=[1, 2, 3], call=call, tolerate=3)
            case 1:
                inner = flow("req -> a -> res", a=self._call(f"{name}/a", _SCRIPTS))
                self.flows[callee := f"{self.name}-{name}"] = inner
                return node("flow.call", id=name, flow=callee)
            case 2:
                return node("wait.signal", id=name, timeout_ms=5)
        return written

    def _call(self, name, scripts, has_fallbacks=False):
        random = self._random
        path = self._scripted(name, random.choice(scripts))
        method = random.choice(["GET", "GET", "PUT", "POST"])
        call = other(path, method=method, query={"of": "{{ request.body.req }}"})
        if method != "POST":
            call["retry"] = {"attempts": random.randint(1, 3), "backoff_ms": 0}
        if method != "GET" and random.random() < 0.6:
            undo = other(self._scripted(f"{name}:undo", random.choice([[None], [None], [400]])))
            call["compensate"] = undo | {"args": undo["args"] | {"query": {"r": "{{ result }}"}}}
        if has_fallbacks:
            call["fallback"] = random.choice([[], [other(path)], [{"value": name}]])
        return call

    def _scripted(self, name, script):
        key = f"{self.name}-{name}".replace("/", "-").replace(":", "-")
        self._backend.script(key, *(Answer(name, status or 200) for status in script))
        self.mocks[name] = [{"error": f"http_{it}"} if it else {"result": name} for it in script]
        return f"/{key}"

    def _fail_at_the_end(self):
        """Once all else has settled, so that what there is to undo does not depend on timing."""
        nodes, connections = self.definition["nodes"], self.definition["connections"]
        for it in nodes:
            if it["type"] not in ("decision", "response"):
                port = _A_PORT.get(it["type"], "out")
                connections.append({"from": it["id"], "port": port, "to": "end"})
        connections.append({"from": "end", "to": "never"})
        nodes.append(node("merge", id="end", skip_required="allow"))
        nodes.append(node("util.guard", id="never", **predicate("nothing", "present")))

    async def on_temporal(self, product):
        for name, definition in [*self.flows.items(), (self.name, self.definition)]:
            await product.publish(definition, name)
        request_id = (await product.call(self.body, self.name)).request_id
        return await find_record(product.services, request_id, Part.ANSWER, Part.PAYLOADS)

    def on_mocks(self, request_id):
        case = {"request": {"body": self.body}, "request_id": request_id, "mocks": self.mocks}
        result = checked(self.definition, self.flows, **case)
        record = record_of(result.simulation, request_id, result.case.request, datetime.now(UTC))
        return record, result.simulation


def timeless(record):
    times = {"started_at": True, "duration_ms": True}
    attempts = {"attempts": {"__all__": times}}
    nodes = [it.model_dump(exclude=times | attempts) for it in record.trace.nodes]
    return nodes, record.data, record.ending, record.trace.branch_taken


def is_cut_short(simulation):
    """Then it is a matter of timing how far the other branches came."""
    run = simulation.root
    errors = [
        it for within, it in simulation.settled.values() if within is run and it.status == "error"
    ]
    return any(
        it.node_id != "never" and not run.graph.by_id[it.node_id].can_be_caught for it in errors
    )


async def test_a_mock_run_and_a_real_run_agree(product, backend):
    trials = [Trial(seed, backend) for seed in SEEDS]
    real_runs = await asyncio.gather(*(trial.on_temporal(product) for trial in trials))
    await archive_has(product, *(it.trace.request_id for it in real_runs))
    seen = set()
    for trial, real in zip(trials, real_runs, strict=True):
        mock, simulation = trial.on_mocks(real.trace.request_id)
        assert mock.ending.status == real.ending.status, trial.name
        report = await backtest(product, idle(trial.definition), trial.name)
        assert report["changed"] == 0, trial.name
        if not is_cut_short(simulation):
            assert timeless(mock) == timeless(real), trial.name
            assert report["same"] == 1, trial.name
            assert "#" not in await saved_case(product, real.trace.request_id), trial.name
            seen |= {it.status for it in real.trace.nodes} | {real.trace.status}
            seen |= {it.type for it in real.trace.nodes if it.status == "ok"}
            seen |= {"undone" for it in real.trace.nodes if it.compensation}
    wanted = {"fallback", "error", "skipped", "failed", "undone"}
    assert seen >= wanted | {"flow.call", "flow.foreach", "wait.signal"}


def test_the_shortcut_gives_the_verdict_of_a_simulation():
    verdicts = Counter()
    for seed in range(150):
        random = Random(seed)
        scenario = _scenario(random, races=False)
        definition = {"nodes": [*scenario.nodes.values()], "connections": scenario.connections}
        mocks = {
            it: {"error": "x"} if it in scenario.failing else {"result": it}
            for it in scenario.nodes
            if scenario.nodes[it]["type"] == "slot"
        }
        result = checked(definition, request={"body": scenario.ways}, mocks=mocks)
        run = PastRun(
            record_of(result.simulation, "test", result.case.request, datetime.now(UTC)), {}
        )
        edits = {
            "decision": {"value": random.choice(["yes", "no", "neither"])},
            "router.filter": {"operator": random.choice(["present", "absent"])},
            "router.switch": {"data_source": random.choice(["input", "request_body"])},
        }
        draft = definition | {
            "nodes": [it | edits.get(it["type"], {}) for it in definition["nodes"]]
        }
        quick, slow = (Judge(linked(it), True).verdict(run) for it in (draft, idle(draft)))
        assert (quick.change, str(quick.doubt)) == (slow.change, str(slow.doubt)), seed
        verdicts[quick == SAME] += 1
    assert min(verdicts[True], verdicts[False]) > 30
