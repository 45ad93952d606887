from collections.abc import Mapping
from typing import Literal

from dagdefs.nodes.contract import OUT, Join, Node, PortType, Result
from dagdefs.scope import Scope
from dagdefs.values import Json

_TAKES = {"keyed": PortType.ANY, "deep": PortType.OBJECT, "concat": PortType.ARRAY}


class Merge(Node):
    """Joins its live inputs in the order of their connections, and leaves skipped ones out."""

    type_name = "merge"
    category = "data"
    join = Join.ANY

    strategy: Literal["keyed", "deep", "concat"] = "keyed"
    """`keyed` by slot name, `deep` for objects (later wins), `concat` for arrays."""
    skip_required: Literal["allow"] | None = None
    """`allow` excuses a skipped required slot, so that the run is not partial."""

    def input_type(self) -> PortType:
        return _TAKES[self.strategy]

    def output_types(self) -> Mapping[str, PortType]:
        return {OUT: PortType.ARRAY if self.strategy == "concat" else PortType.OBJECT}

    def on_missing_slots(self) -> Literal["flag", "allow"]:
        return self.skip_required or "flag"

    def run(self, scope: Scope) -> Result:
        if self.strategy == "keyed":
            return Result(scope.inputs)
        parts = list(scope.inputs.values())
        scope.spend_on(parts)
        if self.strategy == "concat":
            return Result([item for part in parts for item in part])
        return Result(_deep(parts))


def _deep(values: list[Json]) -> Json:
    """Objects merge key by key. Anything else replaces all that came before it."""
    start = len(values)
    while start and isinstance(values[start - 1], dict):
        start -= 1
    if len(values) - start < 2:
        return values[-1]
    by_key: dict[str, list[Json]] = {}
    for value in values[start:]:
        for key, member in value.items():
            by_key.setdefault(key, []).append(member)
    return {key: _deep(members) for key, members in by_key.items()}
