"""Checks that whatever a template or predicate names will be there when it is read."""

from collections.abc import Iterable, Mapping

from pydantic_core import PydanticCustomError

from dagdefs.draft import Draft
from dagdefs.expressions import LOCALS, Expression
from dagdefs.headers import is_credential
from dagdefs.nodes.contract import Node
from dagdefs.reading import Path
from dagdefs.scope import Reference, references_in
from dagdefs.templates import Text
from dagdefs.topology import Successors
from dagdefs.validation import did_you_mean


def ids_by_slot_name(nodes: Iterable[Node]) -> dict[str, str]:
    """`slot_result:` takes a slot's name, or else any node's id."""
    nodes = list(nodes)
    return {node.id: node.id for node in nodes} | {node.key(): node.id for node in nodes}


def check_references(draft: Draft, successors: Successors, order: list[str]) -> set[str]:
    """Gives the names of the request headers that the flow reads."""
    reads = {node.id: list(dict.fromkeys(references_in(node))) for _, node in draft.sound_nodes()}
    names = _Names(draft)
    wanted = {
        node_id: names.resolve(references, draft.nodes[node_id].at, node_id)
        for node_id, references in reads.items()
    }
    _check_flow_fields(draft, names)
    if draft.has_every_connection:
        _check_ancestry(draft, wanted, successors, order)
    return names.headers


class _Names:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._ids = {node_id: node_id for node_id in draft.nodes}
        self._slots = self._ids | ids_by_slot_name(node for _, node in draft.sound_nodes())
        self.headers: set[str] = set()

    def resolve(self, references: Iterable[Reference], at: Path, *node_ids: str) -> list[str]:
        """The ids of the nodes that are named."""
        reader = f"`{node_ids[0] if node_ids else at[0]}`"
        found = []
        for to, name in references:
            known = self._slots if to == "slot" else self._ids
            if to == "header":
                self._add_header(name, reader, at, node_ids)
            elif to == "local":
                message = f"{reader} reads `{name}`, which exists only in {LOCALS[name]}."
                self._draft.report("unresolved_reference", message, at, *node_ids)
            elif name in known:
                found.append(known[name])
            else:
                message = f"{reader} reads the {to} `{name}`, which does not exist."
                hint = did_you_mean(name, known)
                self._draft.report("unresolved_reference", message + hint, at, *node_ids)
        return found

    def _add_header(self, name: str, reader: str, at: Path, node_ids: tuple[str, ...]) -> None:
        self.headers.add(name)
        if is_credential(name):
            fault = f"{reader} reads the header `{name}`, which would put a credential in history."
            advice = "Give the adapter a credential of its own."
            self._draft.report("invalid_definition", f"{fault} {advice}", at, *node_ids)


def _check_flow_fields(draft: Draft, names: _Names) -> None:
    settings = draft.settings
    fields: dict[Path, str] = {("sensitive", n): path for n, path in enumerate(settings.sensitive)}
    if settings.business_key is not None:
        fields["business_key",] = settings.business_key
    for at, source in fields.items():
        try:
            expressions = [Expression(source)] if len(at) > 1 else Text(source).expressions
        except ValueError as error:
            code = error.type if isinstance(error, PydanticCustomError) else "invalid_definition"
            draft.report(code, f"`{at[0]}` {error}.", at)
            continue
        for expression in expressions:
            names.resolve(expression.references, at)
            if any(path[0] in ("input", "deps") for path in expression.reads):
                draft.report(
                    "unresolved_reference", f"`{at[0]}` reads `request` or `nodes` only.", at
                )
            elif len(at) > 1 and expression.path is None:
                advice = "should be a plain path; one into a list covers each of its members"
                draft.report("invalid_definition", f"`{source}` in `sensitive` {advice}.", at)


def _check_ancestry(
    draft: Draft, wanted: Mapping[str, list[str]], successors: Successors, order: list[str]
) -> None:
    named = dict.fromkeys(source for sources in wanted.values() for source in sources)
    bit = {source: index for index, source in enumerate(named)}
    ancestors: dict[str, int] = {}  # As bit sets, of only the nodes that something names.
    for node_id in order:
        above = ancestors.pop(node_id, 0)
        for source in wanted.get(node_id, ()):
            if not above >> bit[source] & 1:
                fault = f"`{node_id}` reads `{source}`, which does not come before it."
                message = f"{fault} Connect `{source}` to it."
                draft.report("unresolved_reference", message, draft.nodes[node_id].at, node_id)
        if node_id in bit:
            above |= 1 << bit[node_id]
        for target in successors[node_id]:
            ancestors[target] = ancestors[target] | above if target in ancestors else above
