"""Which parts of a JSON value are sensitive, and how that passes through paths and templates.

A taint is a set of paths of keys. Lists are transparent: a path applies to each member.
"""

import functools
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from dagdefs.expressions import Expression
from dagdefs.fieldpath import FieldPath
from dagdefs.plan import Plan
from dagdefs.templates import Text
from dagdefs.values import Json

MASKED = "[masked]"

Taint = frozenset[tuple[str, ...]]
CLEAN: Taint = frozenset()
WHOLE: Taint = frozenset({()})

_MOST_PATHS = 2_000  # Merges of merges could double them at every layer.
_INDEX = re.compile(r"-?[0-9]+")


def sensitive_paths(plan: Plan) -> list[FieldPath]:
    """Each starts with `request` or `nodes`."""
    declared = [header_in_lower_case(Expression(it).path or ()) for it in plan.definition.sensitive]
    return [*declared, *plan.inherited]


def header_in_lower_case(path: FieldPath) -> FieldPath:
    if path[:2] == ("request", "headers") and len(path) > 2:
        return (*path[:2], str(path[2]).lower(), *path[3:])
    return path


def at(path: FieldPath) -> Taint:
    """An index stands for every member of its list, or else for a key that is a number."""
    keys = tuple(step for step in path if isinstance(step, str))
    return frozenset({keys, tuple(map(str, path))})


def union(taints: Iterable[Taint]) -> Taint:
    paths = CLEAN.union(*taints)
    return WHOLE if () in paths or len(paths) > _MOST_PATHS else paths


def keyed(members: Iterable[tuple[str, Taint]]) -> Taint:
    """That of an object with these members."""
    return union(frozenset((key, *path) for path in taint) for key, taint in members if taint)


def below(taint: Taint, path: Iterable[str | int]) -> Taint:
    for step in map(str, path):
        if not taint or () in taint:
            break
        inner = frozenset(it[1:] for it in taint if it[0] == step)
        taint = inner | taint if _INDEX.fullmatch(step) else inner
    return taint


def of_template(written: Json, read: Callable[[FieldPath], Taint]) -> Taint:
    """A plain path hands on its value's taint. Anything computed from a taint is wholly so."""
    if isinstance(written, dict):
        return keyed((key, of_template(member, read)) for key, member in written.items())
    if isinstance(written, list):
        return union(of_template(member, read) for member in written)
    parts = _parts(written) if isinstance(written, str) and "{{" in written else ()
    if len(parts) == 1 and isinstance(parts[0], Expression) and parts[0].path is not None:
        return read(parts[0].path)
    paths = (path for part in parts if isinstance(part, Expression) for path in part.reads)
    return WHOLE if any(map(read, paths)) else CLEAN


@functools.lru_cache(maxsize=4096)
def _parts(text: str) -> tuple[str | Expression, ...]:
    try:
        return Text(text).parts
    except ValueError:  # A field that takes no template may have braces of its own.
        return ()


class Taints(ABC):
    """Of a flow's request and of each node's output. They start as what the flow declares."""

    def __init__(self, plan: Plan) -> None:
        self.written = {node["id"]: node for node in plan.definition.nodes}
        self.entry = plan.layers[0][0]
        self.request = CLEAN
        self.outputs: dict[str, Taint] = defaultdict(frozenset)
        self.sources_of_deps: dict[str, list[str]] = defaultdict(list)
        for wire in plan.definition.connections:
            if wire.use_result:
                self.sources_of_deps[wire.target].append(wire.source)
        for path in sensitive_paths(plan):
            match path:
                case ("nodes", str(name), *rest):
                    self.outputs[name] |= at(tuple(rest))
                case (_, *rest):
                    self.request |= at(tuple(rest))

    def of(self, node_id: str, written: Json) -> Taint:
        """That of what one of the node's templates gives."""
        return of_template(written, functools.partial(self.read, node_id))

    def read(self, node_id: str, path: FieldPath) -> Taint:
        match header_in_lower_case(path):
            case ("request", *rest):
                return below(self.request, rest)
            case ("nodes", str(name), *rest):
                return below(self.outputs[name], rest)
            case ("input", *rest):
                return below(self.input(node_id), rest)
            case ("deps", *rest):
                return below(self.deps(node_id), rest)
        return self.local(node_id, path)

    def input(self, node_id: str) -> Taint:
        return below(self.request, ["body"]) if node_id == self.entry else self.joined(node_id)

    @abstractmethod
    def joined(self, node_id: str) -> Taint:
        """That of the `input` that its connections give it."""

    @abstractmethod
    def deps(self, node_id: str) -> Taint: ...

    @abstractmethod
    def local(self, node_id: str, path: FieldPath) -> Taint:
        """For a path that starts from a name such as `item`."""


def mask(value: Json, taint: Taint) -> Json:
    """Null stays null. Text has no members, so a taint below it means it was made from them."""
    if not taint or value is None:
        return value
    if () in taint or isinstance(value, str):
        return MASKED
    if isinstance(value, list):
        return [mask(member, taint) for member in value]
    return mask_members(value, taint) if isinstance(value, dict) else value


def mask_members(members: dict[str, Json], taint: Taint) -> dict[str, Json]:
    heads = {path[0] for path in taint if path}
    return {
        key: mask(member, below(taint, [key])) if key in heads or () in taint else member
        for key, member in members.items()
    }


def tainted_scalars(value: Json, taint: Taint, key: str = "") -> Iterator[tuple[str, Json]]:
    """Each with the key that it stands under."""
    if not taint or value is None:
        return
    if isinstance(value, dict):
        for name, member in value.items():
            yield from tainted_scalars(member, below(taint, [name]), name)
    elif isinstance(value, list):
        for member in value:
            yield from tainted_scalars(member, taint, key)
    elif () in taint:
        yield key, value
