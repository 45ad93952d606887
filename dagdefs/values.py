"""JSON values as they move through a run."""

import codecs
import math
import re
from decimal import Decimal
from typing import Any, TypeAlias, TypeVar

import pydantic_core
from pydantic import BaseModel

from dagdefs import limits
from dagdefs.errors import FlowError

Json: TypeAlias = Any
M = TypeVar("M", bound=BaseModel)

# With the envelopes of history on top, this stays under the 200 levels that pydantic can parse.
_WRAPPING_LEVELS = 48
_NUMERIC_TEXT = re.compile(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]{1,4})?")
_TYPE_NAMES = {
    dict: "object",
    list: "array",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def parse_json(data: bytes) -> Json:
    """Read JSON from outside. Raises `invalid_json`, or `too_large` if it is nested too deep."""
    try:
        value = pydantic_core.from_json(data.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        if "recursion limit" in str(error):
            raise _too_deep() from None
        raise FlowError("invalid_json", f"Not valid JSON: {error}.") from None
    _check_parsed(value)
    return value


def _check_parsed(value: Json) -> None:
    """It shares no parts and its size is known, so this takes a third of the time of `weigh`."""
    level = [value]
    for depth in range(limits.NESTING + 1):
        below: list[Json] = []
        for item in level:
            kind = type(item)
            if kind is dict or kind is list:
                if depth == limits.NESTING:
                    raise _too_deep()
                below += item.values() if kind is dict else item
            elif kind is float and math.isinf(item):
                raise FlowError("invalid_json", "Not valid JSON: a number is out of range.")
        if not (level := below):
            return


def load_model(model: type[M], data: bytes) -> M:
    """For a model that may hold large values. `model_validate_json` would build each one twice."""
    return model.model_validate(pydantic_core.from_json(data))


def dump_json(value: Json) -> bytes:
    return pydantic_core.to_json(value)


def as_text(value: Json) -> str:
    """Text as it is; anything else as JSON."""
    return value if isinstance(value, str) else dump_json(value).decode()


def as_decimal(value: Json) -> Decimal | None:
    """A number or numeric text, exactly. A double counts as its shortest decimal form."""
    if type(value) is int:
        return Decimal(value)
    if type(value) is float:
        return Decimal(repr(value))
    if type(value) is str and _NUMERIC_TEXT.fullmatch(value):
        return Decimal(value)
    return None


def type_name(value: Json) -> str:
    return _TYPE_NAMES[type(value)]


def weigh(value: Json, most: int = limits.BUILT_VALUE_BYTES, levels: int = limits.NESTING) -> int:
    """The least that `value` can take as JSON, in bytes. Raises TypeError if JSON cannot hold it.

    A small graph of shared parts can unfold to any size, so each part is visited once for each
    level that it is on, and multiplied by how often it stands there.
    """
    is_container = type(value) is dict or type(value) is list
    size = 0 if is_container else -2  # For the list that it is put in here.
    level: dict[int, tuple[Json, int]] = {0: (value if is_container else [value], 1)}
    for _ in range(levels + (not is_container)):
        below: dict[int, tuple[Json, int]] = {}
        for container, copies in level.values():
            size += copies * _weigh_own(container, copies, below)
            if size > most:
                raise too_large("A value", most)
        if not below:
            return size
        level = below
    raise _too_deep()


def weigh_wrapped(value: Json) -> int:
    """For our own wrapping of values, such as a call's args, which adds levels to theirs."""
    return weigh(value, levels=limits.NESTING + _WRAPPING_LEVELS)


def _weigh_own(container: Json, copies: int, below: dict[int, tuple[Json, int]]) -> int:
    """A list or object without the lists and objects in it, which are added to `below`."""
    size = len(container) + 1
    if type(container) is dict:
        size += sum(map(len, container)) + 3 * len(container)
        container = container.values()
    for item in container:
        kind = type(item)
        if kind is str:
            size += len(item) + 2
        elif kind is int:
            size += item.bit_length() // 4 + 1
        elif kind is dict or kind is list:
            seen = below.get(id(item))
            below[id(item)] = item, seen[1] + copies if seen else copies
        elif kind is bool or item is None or (kind is float and math.isfinite(item)):
            size += 3
        else:
            raise TypeError("a number is out of range" if kind is float else f"{kind} in JSON")
    return size


def too_large(subject: str, most: int) -> FlowError:
    return FlowError("too_large", f"{subject} is over the limit of {limits.in_mib(most)}.")


def _too_deep() -> FlowError:
    return FlowError("too_large", f"A value is nested over the limit of {limits.NESTING} levels.")
