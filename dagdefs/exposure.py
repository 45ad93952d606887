"""What may be sensitive in a flow, whichever way it runs.

`dagdefs.masking` follows the values of one run, but cannot see into that run's parent or sub-runs.
So what crosses between them is worked out here, before any of them starts.
"""

import functools
from collections import defaultdict
from collections.abc import Mapping

from dagdefs.erasure import Written
from dagdefs.fieldpath import FieldPath
from dagdefs.plan import Plan
from dagdefs.taint import (
    CLEAN,
    WHOLE,
    Taint,
    Taints,
    below,
    keyed,
    union,
)

_PASSING = {"request", "source", "decision", "router.filter", "router.switch", "router.race"}
_PASSING |= {"util.guard", "util.delay", "util.log"}


class Exposure(Taints):
    def __init__(self, plan: Plan, answers: Mapping[str, Taint]) -> None:
        """`answers` are those of the flows that it calls."""
        super().__init__(plan)
        self.sent: dict[str, Taint] = defaultdict(frozenset)
        """Of the request's body, by the flow that is called."""
        self.marked: dict[str, Taint] = defaultdict(frozenset)
        """Of the answer, by the flow that is called: what this one says of it."""
        self.received: dict[str, Taint] = {}
        """Of the output, by each node that has sub-runs."""
        self._answers = answers
        self._inputs: dict[str, list[str]] = defaultdict(list)
        for wire in plan.definition.connections:
            if wire.type == "primary":
                self._inputs[wire.target].append(wire.source)
        nodes = [self.written[node_id] for layer in plan.layers for node_id in layer]
        self._pass_up(nodes)
        for node in nodes:
            self.outputs[node["id"]] = union([self.outputs[node["id"]], self._made(node)])
        self.answer = union(self.outputs[it["id"]] for it in nodes if it["type"] == "response")

    def joined(self, node_id: str) -> Taint:
        taints = [self.outputs[source] for source in self._inputs[node_id]]
        return taints[0] if len(taints) == 1 else WHOLE if any(taints) else CLEAN

    def deps(self, node_id: str) -> Taint:
        return WHOLE if any(self.outputs[it] for it in self.sources_of_deps[node_id]) else CLEAN

    def local(self, node_id: str, path: FieldPath) -> Taint:
        if path[:1] != ("item",):
            return CLEAN
        return below(self.of(node_id, self.written[node_id].get("items", "{{ input }}")), path[1:])

    def _pass_up(self, nodes: list[Written]) -> None:
        """What a node merely passed on is sensitive where it came from, too."""
        for node in reversed(nodes):
            sources, taint = self._inputs[node["id"]], self.outputs[node["id"]]
            for source in sources if taint and node["type"] in _PASSING else ():
                self.outputs[source] |= taint if len(sources) == 1 else WHOLE
        self.request |= keyed([("body", self.outputs[self.entry])])

    def _made(self, node: Written) -> Taint:
        of = functools.partial(self.of, node["id"])
        match node["type"]:
            case kind if kind in _PASSING:
                return self.input(node["id"])
            case "transform":
                return of(node.get("value"))
            case "response":
                return of(node.get("body", "{{ input }}"))
            case "flow.call":
                return self._called(node, of(node.get("input", "{{ input }}")))
            case "flow.foreach" if node.get("flow"):
                return self._called(node, of(node.get("input", "{{ item }}")))
            case "flow.foreach":
                self.received[node["id"]] = WHOLE if of(node["call"]) else CLEAN
                return self.received[node["id"]]
            case "slot" | "adapter":  # A backend may send back what it was sent.
                return WHOLE if of([node, "{{ deps }}"]) else CLEAN
        return WHOLE if of([node, "{{ input }}"]) else CLEAN

    def _called(self, node: Written, sent: Taint) -> Taint:
        self.sent[node["flow"]] |= sent
        self.marked[node["flow"]] |= self.outputs[node["id"]]
        # A batch is masked whole or not at all, and holds what its flows are sent.
        is_batched = node["type"] == "flow.foreach" and bool(sent)
        self.received[node["id"]] = WHOLE if is_batched else self._answers.get(node["flow"], CLEAN)
        return self.received[node["id"]]
