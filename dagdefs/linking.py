"""Pins the flows that a plan calls, so that a later publish cannot touch its run."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from dagdefs import limits
from dagdefs.errors import InvalidDefinition, Problem
from dagdefs.exposure import Exposure
from dagdefs.plan import Pinned, Plan
from dagdefs.taint import Taint, keyed, union

Find = Callable[[str], Pinned | None]
"""A flow's current version, by its name."""

# A flow that is called twice in a row could lengthen a path for ever. A shorter one masks more.
_LONGEST_PATH = 8


def link(plan: Plan, find: Find) -> Plan:
    """Ready to run. Raises InvalidDefinition if a flow is missing, or the calls go in a circle."""
    if not plan.has_sub_runs:
        return plan
    reached = _Walk(plan, find).reached
    plans = {plan.flow: plan} | {name: it.plan for name, it in reached.items()}
    if any(it.is_sensitive for it in plans.values()):
        plans = _share_sensitive(plans)
    subflows = {name: Pinned(version=it.version, plan=plans[name]) for name, it in reached.items()}
    return plans[plan.flow].changed(subflows=subflows)


class _Walk:
    def __init__(self, root: Plan, find: Find) -> None:
        self.reached: dict[str, Pinned] = {}
        self._root = root
        self._find = find
        self._seen: set[tuple[str, int]] = set()
        self._visit(root, [root.flow])

    def _visit(self, plan: Plan, above: list[str]) -> None:
        for name in plan.callees:
            path = [*above, name]
            if name in above:
                self._refuse("recursive_flow", path, "A flow cannot lead back to itself")
            if len(above) > limits.SUBFLOW_DEPTH:
                fault = f"Flows are nested over the limit of {limits.SUBFLOW_DEPTH}"
                self._refuse("invalid_definition", path, fault)
            if (name, len(above)) not in self._seen:
                self._seen.add((name, len(above)))
                self._visit(self._pin(path).plan, path)

    def _pin(self, path: list[str]) -> Pinned:
        name = path[-1]
        if pinned := self.reached.get(name) or self._find(name):
            self.reached[name] = pinned
        else:
            self._refuse("unknown_flow", path, f"`{name}` is not published, or has been retired")
        if len(self.reached) > limits.SUBFLOWS:
            fault = f"The flow reaches over the limit of {limits.SUBFLOWS} others"
            self._refuse("invalid_definition", path, fault)
        return self.reached[name]

    def _refuse(self, code: str, path: list[str], fault: str) -> None:
        nodes = self._root.definition.nodes
        callers = tuple(node["id"] for node in nodes if node.get("flow") == path[1])
        message = f"{fault}: {' calls '.join(f'`{name}`' for name in path)}."
        raise InvalidDefinition([Problem(code=code, message=message, node_ids=callers)])


def _share_sensitive(plans: dict[str, Plan]) -> dict[str, Plan]:
    """Passes marks down with requests and up with answers, until none is new."""
    answers: dict[str, Taint] = {}
    while True:
        marks: dict[str, list[Taint]] = defaultdict(list)
        before = dict(answers)
        for name, plan in reversed(plans.items()):
            exposure = Exposure(plan, answers)
            answers[name] = _shortened(exposure.answer)
            marks[name].append(keyed([("nodes", keyed(exposure.received.items()))]))
            for callee, sent in exposure.sent.items():
                marks[callee] += _marks_for(plans[callee], sent, exposure.marked[callee])
        grown = {name: _with_marks(plan, marks[name]) for name, plan in plans.items()}
        if answers == before and all(grown[name] is plan for name, plan in plans.items()):
            return plans
        plans = grown


def _marks_for(callee: Plan, sent: Taint, answer: Taint) -> list[Taint]:
    responses = [it["id"] for it in callee.definition.nodes if it["type"] == "response"]
    on_responses = keyed((node_id, answer) for node_id in responses)
    return [keyed([("request", keyed([("body", sent)]))]), keyed([("nodes", on_responses)])]


def _with_marks(plan: Plan, marks: Iterable[Taint]) -> Plan:
    paths = _shortened(union(marks))
    if () in paths:  # There were too many to tell apart.
        paths = frozenset({("request",), *(("nodes", it["id"]) for it in plan.definition.nodes)})
    if paths.issubset(plan.inherited):
        return plan
    return plan.changed(inherited=tuple(sorted(paths.union(plan.inherited))))


def _shortened(taint: Taint) -> Taint:
    return frozenset(path[:_LONGEST_PATH] for path in taint)
