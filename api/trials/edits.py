"""What a draft changes in one earlier plan."""

from api.trials.differences import are_same
from api.trials.names import outermost
from dagdefs.definition import COSMETIC
from dagdefs.erasure import is_templated
from dagdefs.graph import Graph
from dagdefs.plan import Plan
from dagdefs.predicates import Predicate, Subject
from dagdefs.scope import references_in
from dagdefs.value_schema import schema_of
from dagdefs.values import Json

_OF_PREDICATES = {it.alias or name for name, it in Predicate.model_fields.items()} | {"cases"}
_OF_TIMING = {"timeout_ms", "retry", "ms"}


class Edits:
    def __init__(self, before: Graph, draft: Graph) -> None:
        self.before = before
        old, new = before.plan.definition, draft.plan.definition
        self._fields = _changed_fields(before.plan, draft.plan)
        is_same_input = are_same(old.input_schema, new.input_schema)
        self.input_schema = None if is_same_input else schema_of(new.input_schema)
        """Set if it is new. The run has passed the old one."""
        self.output_schema = schema_of(new.output_schema)
        """No run was checked against it, even if it is not new."""
        self.has_new_output_schema = bool(self.output_schema) and not are_same(
            old.output_schema, new.output_schema
        )
        self.unkept_headers = {
            vertex.id: name
            for vertex in draft.vertices
            for to, name in references_in(vertex.node)
            if to == "header" and name not in before.plan.headers
        }
        """By the node that reads one."""
        self.depends_on_time = _depends_on_time(draft)
        """For more than its `timeout_ms`."""
        self.predicates = [
            name
            for name, fields in self._fields.items()
            if isinstance(draft.by_id[name].node, Subject) and fields
        ]
        """The nodes whose predicates have changed."""
        self._has_same_subflows = _digests(before.plan) == _digests(draft.plan)
        self.only_tunes = (
            self.input_schema is None
            and self._has_same_subflows
            and old.connections == new.connections
            and all(self._is_tuned(node, draft) for node in new.nodes)
        )
        """It changes only what predicates compare with, and timing. So it builds no new value."""
        self.only_predicates = (
            self.only_tunes
            and not self.unkept_headers
            and all(getattr(old, it) == getattr(new, it) for it in ("timeout_ms", "dispatch"))
            and before.plan.adapters == draft.plan.adapters
            and [*self._fields] == [node["id"] for node in old.nodes]
            and all(name in self.predicates for name, fields in self._fields.items() if fields)
        )

    def is_unchanged(self, name: str) -> bool:
        return not self._fields[outermost(name)] and ("/" not in name or self._has_same_subflows)

    def _is_tuned(self, written: dict[str, Json], draft: Graph) -> bool:
        fields, node = self._fields[written["id"]], draft.by_id[written["id"]].node
        if fields and type(node).__module__.partition(".")[0] != "dagdefs":
            return False
        allowed = _OF_PREDICATES if isinstance(node, Subject) else _OF_TIMING
        compared = [written.get(name) for name in _OF_PREDICATES] if allowed & fields else []
        return fields <= allowed and not (isinstance(node, Subject) and is_templated(compared))


def _changed_fields(before: Plan, draft: Plan) -> dict[str, set[str]]:
    old = {node["id"]: node for node in before.definition.nodes}
    changed = {}
    for node in draft.definition.nodes:
        was = old.get(node["id"], {})
        names = (node.keys() | was.keys()) - COSMETIC
        changed[node["id"]] = {
            it for it in names if it not in node or it not in was or not are_same(node[it], was[it])
        }
    return changed


def _digests(plan: Plan) -> dict[str, str]:
    return {name: pinned.plan.digest for name, pinned in plan.subflows.items()}


def _depends_on_time(graph: Graph) -> bool:
    has_timer = any(vertex.node.waits == "timer" for vertex in graph.vertices)
    return has_timer or graph.has_race or graph.plan.has_sub_runs
