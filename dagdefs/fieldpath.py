"""Plain paths into a JSON value: `a.b`, `items[0].id`, `items.0.id`, `["a.b"]`."""

import functools
import re
from enum import Enum
from typing import Final

from pydantic_core import from_json

from dagdefs.values import Json

FieldPath = tuple[str | int, ...]


class Missing(Enum):
    MISSING = "missing"


MISSING: Final = Missing.MISSING

_INDEX = r"-?[0-9]{1,9}"
_STEP = re.compile(
    rf"""\.(?P<name>[^.\[\]]+)
       | \.?\[(?: (?P<index>{_INDEX}) | (?P<quoted>"(?:[^"\\]|\\.)*") | '(?P<raw>[^']*)' )\]""",
    re.VERBOSE,
)


@functools.lru_cache(maxsize=4096)
def parse_field_path(text: str) -> FieldPath:
    """An empty path, or `$`, is the whole value."""
    if "{{" in text:
        raise ValueError("should be a path such as `items[0].id`, not a template")
    rest = re.sub(r"^\$(?=$|[.\[])", "", text.strip())
    rest = rest if rest[:1] in ("", ".", "[") else f".{rest}"
    path: list[str | int] = []
    position = 0
    while position < len(rest):
        if not (step := _STEP.match(rest, position)):
            raise ValueError('should be a path such as `a.b`, `items[0].id` or `["a.b"]`')
        path.append(_key(step))
        position = step.end()
    return tuple(path)


def _key(step: re.Match[str]) -> str | int:
    if step["index"]:
        return int(step["index"])
    try:
        return str(from_json(step["quoted"])) if step["quoted"] else step["name"] or step["raw"]
    except ValueError:
        raise ValueError("has a name in double quotes that is not a JSON string") from None


def follow(value: Json, path: FieldPath) -> Json | Missing:
    for key in path:
        if isinstance(value, dict):
            value = value.get(str(key), MISSING)
        elif isinstance(value, list) and re.fullmatch(_INDEX, str(key)):
            value = value[int(key)] if -len(value) <= int(key) < len(value) else MISSING
        else:
            return MISSING
    return value
