"""Makes every run of a random flow on the scheduler, and notes what goes wrong in each."""

import itertools
import math
from functools import cached_property
from random import Random

from dagdefs.trace import Request
from tests.dagdefs.driving import Run, fails, gives, loaded
from tests.dagdefs.graphs import PORTS, _scenario
from tests.flows import transform

_WAYS = {it: PORTS[it] for it in ("decision", "router.switch")} | {"router.filter": ["out", None]}


class Specimen:
    def __init__(self, seed, races=False):
        self.seed, random = seed, Random(seed)
        scenario = _scenario(random, races)
        self.nodes, self.connections = scenario.nodes, scenario.connections
        self.reads = {}
        """The node that each transform reads, in the flow that is checked."""
        for name in self.of_type("transform"):
            self.nodes[name]["value"] = name
        self.graph = loaded(self._with_gates())
        can_be_caught = {name for name, it in self.graph.by_id.items() if it.can_be_caught}
        for name in self.of_type("transform", "response"):
            if name not in can_be_caught:  # So that only slots fail.
                self.reads[name] = random.choice(sorted(self.above(name)))
        self.options = {name: _WAYS[self.nodes[name]["type"]] for name in self.of_type(*_WAYS)}
        self.options |= {
            it: ["answers", "fails"] for it in self.of_type("slot") if it in can_be_caught
        }
        self.size = math.prod(map(len, self.options.values()))

    def of_type(self, *types):
        return [name for name, it in self.nodes.items() if it["type"] in types]

    def inputs(self, name):
        return [it for it in self.connections if it["to"] == name]

    def above(self, name):
        sources = {it["from"] for it in self.inputs(name)}
        return sources.union(*map(self.above, sources))

    def with_reads(self, only=None):
        nodes = dict(self.nodes)
        for name in [only] if only else self.reads:
            field = "value" if nodes[name]["type"] == "transform" else "body"
            nodes[name] = nodes[name] | {field: f"{{{{ nodes.{self.reads[name]} }}}}"}
        return {"nodes": [*nodes.values()], "connections": self.connections}

    def _with_gates(self):
        """Beside each node, `<id>_gate` has the same primary inputs and takes them as most do.

        A decision's port leads to one node only, so each of those goes by way of a relay.
        """
        nodes, connections = [*self.nodes.values()], []
        for number, it in enumerate(self.connections):
            if self.nodes[it["from"]]["type"] == "decision":
                nodes.append(transform(0) | {"id": f"relay{number}"})
                connections.append(it | {"to": f"relay{number}"})
                it = {"from": f"relay{number}", "to": it["to"]}
            connections += [it] if "type" in it else [it, it | {"to": f"{it['to']}_gate"}]
        gates = dict.fromkeys(it["to"] for it in connections if it["to"].endswith("_gate"))
        nodes += [transform(0) | {"id": name} for name in gates]
        return {"nodes": nodes, "connections": connections}

    def run(self, graph, ways, random=None):
        """With `random`, calls take random times."""
        scripts = {}
        for name in self.of_type("slot"):
            ms = random.randint(0, 30) if random else 10
            scripts[name] = fails(ms=ms) if ways.get(name) == "fails" else gives(name, ms)
        return Run(graph, Request(body=ways), scripts).finish()

    @cached_property
    def in_layer_order(self):
        return [*loaded(self.with_reads()).by_id]

    @cached_property
    def runs(self):
        every = itertools.product(*self.options.values())
        return [Observed(self, dict(zip(self.options, ways, strict=True))) for ways in every]

    def deserved(self):
        """The code and node of each warning. Nothing more is said of a node that never runs."""
        never = self.nodes.keys() - {name for run in self.runs for name in run.started}
        first = [it for it in never if not any(edge["from"] in never for edge in self.inputs(it))]
        faults = {fault for run in self.runs for fault in run.faults if fault[1] not in never}
        return faults | {("never_runs", name) for name in first}


class Observed:
    def __init__(self, specimen, ways):
        self.ways, self._flow = ways, specimen
        run = specimen.run(specimen.graph, ways)
        self._outcomes, self._ending = run.outcomes, run.ending
        self.started = {it for it in specimen.nodes if run.outcomes[it].status != "skipped"}
        self._failed = {it for it in self.started if run.outcomes[it].status == "error"}
        self.has_drop = any(run.outcomes[it].dropped for it in self.started)
        self.faults = set(self._faults())

    def makes(self, choices):
        failing = {it.node_id for it in choices if it.does == "fails"}
        return self._failed == failing and all(
            it.node_id in self.started
            and self._outcomes[it.node_id].port == it.port
            and self._outcomes[it.node_id].dropped == (it.does == "drops")
            for it in choices
        )

    def _faults(self):
        flow, gave = self._flow, self.started - self._failed
        responses = [
            it for it in flow.in_layer_order if it in gave and it in flow.of_type("response")
        ]
        for name in responses[1:]:
            yield "two_responses", name
        for name, source in flow.reads.items():
            if name in self.started and source not in gave:
                yield "reads_skipped", name
        if not (self._failed or self._ending.answer):
            yield "no_response", None
        for name in () if self._failed or self.has_drop else self._ending.skipped_slots:
            yield "required_slot_skipped", name
        for name in flow.nodes.keys() - flow.of_type("router.all") - self.started:
            if self._outcomes[name].reason != "upstream_failed" and self._is_gated(name):
                yield "skipped_with_live_input", name
        for name in self._ungated_writes():
            yield "ungated_write", name

    def _is_live(self, connection):
        outcome = self._outcomes[connection["from"]]
        fired = not outcome.dropped and outcome.port in (None, connection.get("port"))
        return outcome.status in ("ok", "partial") and fired

    def _is_gated(self, name):
        """It has a live input, and yet a router keeps its gate from running."""
        if not any(self._is_live(it) for it in self._flow.inputs(name) if "type" not in it):
            return False
        gate = self._outcomes[f"{name}_gate"]
        return gate.status == "skipped" and gate.reason != "upstream_failed"

    def _ungated_writes(self):
        """The first ones that live connections lead to, from a merge that outlives its gate."""
        kept = set()
        for name in (it for it in self._flow.nodes if it in self.started):
            fields, inputs = self._flow.nodes[name], self._flow.inputs(name)
            is_fed = any(it["from"] in kept and self._is_live(it) for it in inputs)
            if is_fed and fields.get("args", {}).get("method") == "POST":
                yield name
            elif is_fed or (fields["type"] == "merge" and self._is_gated(name)):
                kept.add(name)
