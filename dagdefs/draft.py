"""The parts of a flow file, each parsed alone so that one fault hides no other."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from dagdefs import limits
from dagdefs.definition import Connection, Definition, FlowSettings
from dagdefs.errors import InvalidDefinition, Problem, shorten
from dagdefs.kinds.args import Kinds
from dagdefs.nodes.contract import Node
from dagdefs.reading import Document, Path
from dagdefs.validation import did_you_mean, problems_of
from dagdefs.values import Json

M = TypeVar("M", bound=BaseModel)

NodeTypes = Mapping[str, type[Node]]


@dataclass(frozen=True, slots=True)
class DraftNode:
    at: Path
    type: type[Node] | None
    node: Node | None
    """None if its type is unknown or its fields are wrong."""


class Draft:
    def __init__(self, document: Document, types: NodeTypes, args_by_adapter: Kinds) -> None:
        self._document = document
        self._types = types
        self._args_by_adapter = args_by_adapter
        self.problems: list[Problem] = []
        self.nodes: dict[str, DraftNode] = {}
        self.connections: dict[Path, Connection] = {}

        if not isinstance(document.value, dict):
            self.report("invalid_definition", "A flow is a mapping of `nodes` and `connections`.")
            raise InvalidDefinition(self.problems)
        fields = dict(document.value)
        nodes = self._list("nodes", fields.pop("nodes", None), limits.NODES)
        connections = self._list("connections", fields.pop("connections", None), limits.CONNECTIONS)
        self.settings = self._parse(FlowSettings, fields, ()) or FlowSettings()
        for index, node in enumerate(nodes):
            self._add_node(node, ("nodes", index))
        for index, written in enumerate(connections):
            if connection := self._parse(Connection, written, ("connections", index)):
                self.connections["connections", index] = connection
        self.has_every_connection = len(self.connections) == len(connections)

    def report(self, code: str, message: str, at: Path = (), *node_ids: str) -> None:
        line = self._document.line(at)
        self._add([Problem(code=code, message=shorten(message), node_ids=node_ids, line=line)])

    def sound_nodes(self) -> list[tuple[Path, Node]]:
        return [(draft.at, draft.node) for draft in self.nodes.values() if draft.node]

    def _add(self, problems: list[Problem]) -> None:
        self.problems += problems
        if len(self.problems) >= limits.PROBLEMS:
            stop = f"There may be more problems than these {limits.PROBLEMS}."
            last = Problem(code="invalid_definition", message=stop)
            raise InvalidDefinition([*self.problems[: limits.PROBLEMS], last])

    def _list(self, name: str, members: Json, most: int) -> list[Json]:
        if not isinstance(members, list | None):
            self.report("invalid_definition", f"`{name}` should be a list.", (name,))
        elif len(members or ()) > most:
            self.report("invalid_definition", f"`{name}` is over the limit of {most}.", (name,))
        else:
            return members or []
        raise InvalidDefinition(self.problems)

    def _parse(
        self, model: type[M], fields: Json, at: Path, node_id: str | None = None
    ) -> M | None:
        try:
            return model.model_validate(fields, context=self._args_by_adapter)
        except ValidationError as error:
            known = Definition if model is FlowSettings else model
            self._add(problems_of(error, self._document, at, node_id, known, self._args_by_adapter))
            return None

    def _add_node(self, fields: Json, at: Path) -> None:
        node_id = fields.get("id") if isinstance(fields, dict) else None
        if not isinstance(node_id, str):
            self.report("invalid_definition", "A node needs a name as its `id`, such as `crm`.", at)
        elif node_id in self.nodes:
            self.report(
                "duplicate_id", f"Two nodes have the id `{node_id}`: rename one.", at, node_id
            )
        else:
            node_type = self._node_type(fields.get("type"), at, node_id)
            node = self._parse(node_type, fields, at, node_id) if node_type else None
            self.nodes[node_id] = DraftNode(at, node_type, node)

    def _node_type(self, name: Json, at: Path, node_id: str) -> type[Node] | None:
        if not isinstance(name, str):
            self.report("invalid_definition", f"`{node_id}` needs a `type`.", at, node_id)
            return None
        if name not in self._types:
            hint = did_you_mean(name, self._types) or f" The types are {', '.join(self._types)}."
            message = f"`{node_id}` has the unknown type `{name}`.{hint}"
            self.report("unknown_node_type", message, (*at, "type"), node_id)
        return self._types.get(name)
