"""Where two JSON values differ. Keys have no order, 1 is 1.0, and a boolean is no number."""

from collections.abc import Iterator
from typing import NamedTuple

from dagdefs.errors import shorten
from dagdefs.fieldpath import MISSING
from dagdefs.values import Json, dump_json


class Difference(NamedTuple):
    path: str
    wanted: Json
    found: Json

    def told(self) -> str:
        return f"`{self.path}` is {shown(self.found)}, not {shown(self.wanted)}"


def differences(wanted: Json, found: Json, path: str, partly: bool = False) -> Iterator[Difference]:
    """With `partly`, an object may have more keys than are wanted."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        for key in wanted if partly else wanted | found:
            step = f".{key}" if key.isidentifier() else f"[{dump_json(key).decode()}]"
            pair = wanted.get(key, MISSING), found.get(key, MISSING)
            yield from differences(*pair, path + step, partly)
    elif isinstance(wanted, list) and isinstance(found, list) and len(wanted) == len(found):
        for index, pair in enumerate(zip(wanted, found, strict=True)):
            yield from differences(*pair, f"{path}[{index}]", partly)
    elif wanted != found or isinstance(wanted, bool) != isinstance(found, bool):
        yield Difference(path, wanted, found)


def are_same(one: Json, other: Json) -> bool:
    if one != other:
        return False
    return dump_json(one) == dump_json(other) or not any(differences(one, other, ""))


def shown(value: Json) -> str:
    return "missing" if value is MISSING else shorten(dump_json(value).decode(), 200)
