"""What can be told of one node without running it."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel

from dagdefs.calls import Effect
from dagdefs.comparisons import ORDERINGS
from dagdefs.expressions import Expression
from dagdefs.fieldpath import FieldPath, parse_field_path
from dagdefs.nodes.calls import Target
from dagdefs.nodes.contract import Adapters, Node, PortType
from dagdefs.nodes.decision import Decision
from dagdefs.nodes.merge import Merge
from dagdefs.nodes.request import RequestNode, Source
from dagdefs.nodes.routers import All, Filter, Race, Switch, Try
from dagdefs.nodes.transform import StringTemplate, Transform
from dagdefs.nodes.util import Delay, Guard, Log
from dagdefs.predicates import Comparison, Predicate, Subject
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.trace import Request
from dagdefs.values import Json

T = TypeVar("T")

# Exact types, since a plugin's subclass may do anything.
COMPARING = (Decision, Filter, Switch)
PASSING_ON = (*COMPARING, Guard, Delay, Log)
_FAILING_ONLY_ON_DATA = (
    *(*COMPARING, RequestNode, Source, Try, Race, All, Merge),
    *(Transform, StringTemplate, Delay, Log),
)


def parts_of(value: Any, wanted: type[T]) -> Iterator[T]:
    """Each part of that type, anywhere in a node's fields."""
    if isinstance(value, wanted):
        yield value
    if isinstance(value, Template):
        value = value.expressions
    elif isinstance(value, BaseModel):
        value = [*value.__dict__.values(), value.__pydantic_extra__]
    if isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            if member is not None and not isinstance(member, str | int):
                yield from parts_of(member, wanted)


def can_fail(node: Node) -> bool:
    return (
        type(node) not in _FAILING_ONLY_ON_DATA
        or node.input_type() not in (None, PortType.ANY)
        or any(parts_of(node, Expression))
        or any(it.operator in ORDERINGS for it in parts_of(node, Comparison))
        or any(it.on_missing == "error" for it in parts_of(node, Subject))
    )


def may_write(node: Node, adapters: Adapters) -> bool:
    """A call through an adapter that is not known is let off. One through no adapter is not."""
    if node.waits != "call":
        return False
    targets = [it for it in parts_of(node, Target) if it.adapter]
    known = [it for it in targets if it.adapter in adapters]
    return not targets or any(it.effect(adapters) is not Effect.READ for it in known)


def question_of(node: Node, reads_results: bool) -> str | None:
    """Routers with the same question go the same way. `input` differs from one to the next."""
    if type(node) not in COMPARING:
        return None
    sources = {it.data_source for it in parts_of(node, Subject) if it.is_leaf()}
    sources |= {str(path[0]) for it in parts_of(node, Expression) for path in it.reads}
    if "input" in sources or not (reads_results or all(it.startswith("request") for it in sources)):
        return None
    return node.model_dump_json(include={*Predicate.model_fields, "cases"})


def path_of(subject: Subject, ids_by_slot: dict[str, str]) -> FieldPath:
    """What a predicate looks at, as a template would name it. Empty for a part of the request."""
    roots: list[FieldPath] = [
        ("nodes", ids_by_slot[name]) for to, name in Subject.references(subject) if to == "slot"
    ]
    if subject.data_source == "input":
        roots = [("input",)]
    return (*roots[0], *parse_field_path(subject.field_path)) if roots else ()


def deps_used(node: Node, adapters: Adapters) -> set[str] | None:
    """The keys that its templates read. None if it takes the whole of `deps`, or may."""
    reads = [path for it in parts_of(node, Expression) for path in it.reads if path[0] == "deps"]
    targets = [it for it in parts_of(node, Target) if it.adapter]
    if ("deps",) in reads or any(
        it.adapter not in adapters or _differs_with_deps(it) for it in targets
    ):
        return None
    return {str(path[1]) for path in reads}


def _differs_with_deps(target: Target) -> bool:
    try:
        written = _without_templates(target.args.model_dump(mode="json", exclude_unset=True))
        args = type(target.args).model_validate(written)
        sent = [args.render(Scope("", Request(), deps=it)) for it in (None, {"a": 1})]
    except Exception:  # A plugin's args may refuse the stand-ins in any way.
        return True
    return sent[0] != sent[1]


def _without_templates(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _without_templates(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_without_templates(member) for member in value]
    return "x" if isinstance(value, str) and "{{" in value else value
