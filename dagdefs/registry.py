"""The node types and adapter kinds that flows may use."""

from collections.abc import Iterable

from dagdefs.compiler import compile_flow
from dagdefs.graph import Graph
from dagdefs.kinds.activity import ActivityArgs
from dagdefs.kinds.args import Args
from dagdefs.kinds.http import HttpArgs
from dagdefs.kinds.sql import SqlArgs
from dagdefs.nodes.built_in import BUILT_IN_NODES
from dagdefs.nodes.contract import Adapters, Node
from dagdefs.nodes.job import JobNode
from dagdefs.nodes.request import RequestNode
from dagdefs.plan import Plan
from dagdefs.reading import read_document

_BUILT_IN_KINDS: tuple[type[Args], ...] = (HttpArgs, SqlArgs, ActivityArgs)


class Registry:
    """Starts with everything that is built in."""

    def __init__(self) -> None:
        self._types = {node.type_name: node for node in BUILT_IN_NODES}
        self.kinds = {args.kind: args for args in _BUILT_IN_KINDS}

    def register(self, declared: type[Node] | type[Args]) -> None:
        if issubclass(declared, Node):
            taken = self._types.setdefault(declared.type_name, declared) is not declared
        else:
            taken = self.kinds.setdefault(declared.kind, declared) is not declared
        if taken:
            raise ValueError(f"{declared.__qualname__} takes a name that is registered already.")

    def get(self, type_name: str) -> type[Node]:
        return self._types[type_name]

    def has(self, type_name: str) -> bool:
        return type_name in self._types

    def list(self) -> Iterable[type[Node]]:
        return tuple(self._types.values())

    def compile(self, file: bytes, adapters: Adapters | None, name: str | None = None) -> Plan:
        """Raises InvalidDefinition, with every problem that the file has."""
        return compile_flow(read_document(file), name, self._types, self.kinds, adapters)

    def load(self, plan: Plan) -> Graph:
        if plan.batch:
            entry, *jobs = plan.definition.nodes
            nodes = [RequestNode.model_construct(**entry)]
            return Graph(plan, nodes + [JobNode.model_construct(**it) for it in jobs])
        args = {name: self.kinds[profile.kind] for name, profile in plan.adapters.items()}
        written = plan.definition.nodes
        return Graph(
            plan, [self.get(it["type"]).model_validate(it, context=args) for it in written]
        )


REGISTRY = Registry()
"""This process's own. Plugins add to it at start-up."""
