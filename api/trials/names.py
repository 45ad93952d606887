"""One name for each node of a run and of all its sub-runs.

charge              a node
fraud/score         a node of the flow that `fraud` calls
ship[3]             an item of a for-each
ship[3]/label       a node of that item's flow
charge:undo         a compensation
"""

import itertools
import re
from typing import NamedTuple

from dagdefs.jobs import can_be_undone
from dagdefs.plan import Plan
from dagdefs.registry import REGISTRY
from dagdefs.validation import did_you_mean

_UNDO = ":undo"
_INDEX = re.compile(r"(\[[0-9]+\])")


class Place(NamedTuple):
    """Of a run, below the one that is tried."""

    prefix: str = ""
    undoes: bool = False

    def name(self, node_id: str) -> str:
        if self.undoes:
            return f"{self.prefix}{node_id.replace('.', '/')}{_UNDO}"
        return self.prefix + node_id

    def below(self, node_id: str, plan: Plan) -> "Place":
        """That of a node's sub-run. A batch's jobs bear their node's id already."""
        if plan.batch:
            return Place(self.prefix, plan.batch.undoes)
        return Place(f"{self.name(node_id)}/")


TOP = Place()


def for_every_item(name: str) -> str:
    return _INDEX.sub("", name)


def standing_for(name: str) -> list[str]:
    """In a case, a name without an index means every item. The one with most indexes is first."""
    parts = _INDEX.split(name)
    choices = [(part, "") if position % 2 else (part,) for position, part in enumerate(parts)]
    return ["".join(it) for it in itertools.product(*choices)]


def outermost(name: str) -> str:
    return re.split(r"[\[/:]", name)[0]


def fault_in(name: str, plan: Plan, must_call: bool) -> str | None:
    """Why no run of this linked plan can have that name."""
    path, is_undo = name.removesuffix(_UNDO), name.endswith(_UNDO)
    steps = path.split("/")
    within = plan
    for number, step in enumerate(steps, 1):
        nodes = {node["id"]: node for node in within.definition.nodes}
        node_id = for_every_item(step)
        if (node := nodes.get(node_id)) is None:
            return f"`{within.flow}` has no node `{node_id}`.{did_you_mean(node_id, nodes)}"
        if node_id != step and node["type"] != "flow.foreach":
            return f"`{node_id}` has no items."
        if number < len(steps):
            if node.get("flow") not in plan.subflows:
                return f"`{node_id}` calls no flow."
            within = plan.subflows[node["flow"]].plan
        elif is_undo and not can_be_undone(node):
            return f"`{node_id}` has no `compensate`."
        elif must_call and REGISTRY.get(node["type"]).waits != "call":
            return f"`{node_id}` makes no call."
    return None
