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
    at,
    below,
    header_in_lower_case,
    keyed,
    of_template,
    sensitive_paths,
    union,
)
from dagdefs.values import Json

_PASSING = {"request", "source", "decision", "router.filter", "router.switch", "router.race"}
_PASSING |= {"util.guard", "util.delay", "util.log"}


class Exposure:
    def __init__(self, plan: Plan, answers: Mapping[str, Taint]) -> None:
        """`answers` are those of the flows that it calls."""
        self.sent: dict[str, Taint] = defaultdict(frozenset)
        """Of the request's body, by the flow that is called."""
        self.marked: dict[str, Taint] = defaultdict(frozenset)
        """Of the answer, by the flow that is called: what this one says of it."""
        self.received: dict[str, Taint] = {}
        """Of the output, by each node that has sub-runs."""
        self._answers = answers
        self._entry = plan.layers[0][0]
        self._request = CLEAN
        self._outputs: dict[str, Taint] = defaultdict(frozenset)
        self._inputs: dict[str, list[str]] = defaultdict(list)
        self._deps: dict[str, list[str]] = defaultdict(list)
        for wire in plan.definition.connections:
            if wire.type == "primary" or wire.use_result:
                (self._deps if wire.use_result else self._inputs)[wire.target].append(wire.source)
        written = {node["id"]: node for node in plan.definition.nodes}
        nodes = [written[node_id] for layer in plan.layers for node_id in layer]
        self._declare(plan, nodes)
        for node in nodes:
            self._outputs[node["id"]] = union([self._outputs[node["id"]], self._made(node)])
        self.answer = union(self._outputs[it["id"]] for it in nodes if it["type"] == "response")

    def _declare(self, plan: Plan, nodes: list[Written]) -> None:
        """What a node merely passed on is sensitive where it came from, too."""
        for path in sensitive_paths(plan):
            if path[0] == "nodes":
                self._outputs[str(path[1])] |= at(path[2:])
            else:
                self._request |= at(path[1:])
        for node in reversed(nodes):
            sources, taint = self._inputs[node["id"]], self._outputs[node["id"]]
            for source in sources if taint and node["type"] in _PASSING else ():
                self._outputs[source] |= taint if len(sources) == 1 else WHOLE
        self._request |= keyed([("body", self._outputs[self._entry])])

    def _made(self, node: Written) -> Taint:
        of = functools.partial(self._of, node)
        match node["type"]:
            case kind if kind in _PASSING:
                return self._input(node)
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
        self.marked[node["flow"]] |= self._outputs[node["id"]]
        # A batch is masked whole or not at all, and holds what its flows are sent.
        is_batched = node["type"] == "flow.foreach" and bool(sent)
        self.received[node["id"]] = WHOLE if is_batched else self._answers.get(node["flow"], CLEAN)
        return self.received[node["id"]]

    def _of(self, node: Written, written: Json) -> Taint:
        return of_template(written, functools.partial(self._read, node))

    def _read(self, node: Written, path: FieldPath) -> Taint:
        match header_in_lower_case(path):
            case ("request", *rest):
                return below(self._request, rest)
            case ("nodes", str(name), *rest):
                return below(self._outputs[name], rest)
            case ("input", *rest):
                return below(self._input(node), rest)
            case ("item", *rest):
                return below(self._of(node, node.get("items", "{{ input }}")), rest)
            case ("deps", *_) if any(self._outputs[it] for it in self._deps[node["id"]]):
                return WHOLE
        return CLEAN

    def _input(self, node: Written) -> Taint:
        if node["id"] == self._entry:
            return below(self._request, ["body"])
        taints = [self._outputs[source] for source in self._inputs[node["id"]]]
        return taints[0] if len(taints) == 1 else WHOLE if any(taints) else CLEAN
