"""A call's query and parameters, as psycopg takes them."""

import re
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from dagdefs.calls import Call, CallError, Delivery
from dagdefs.values import Json, as_decimal, dump_json

_NAMED_OR_PERCENT = re.compile(r"(%%|%\([^()\s]+\)s\b)|%")
_POSITIONAL_OR_PERCENT = re.compile(r"(%%|%s\b)|%")
# A nested comment does not match, so it cannot hide the real first word.
_QUERY = re.compile(
    r"([\s(]|--[^\r\n]*|/\*((?!/\*|\*/).)*\*/)*+(select|with|values|table|show)\b",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


class Statement(NamedTuple):
    text: str
    params: dict[str, Any] | list[Any] | None

    @property
    def is_query(self) -> bool:
        return bool(_QUERY.match(self.text))


def statement_of(call: Call) -> Statement:
    text, params = call.args["query"], call.args.get("params")
    if "\0" in text:  # libpq would drop the rest, which may be the WHERE clause.
        raise CallError("sql_error", "The query holds a NUL character.", Delivery.REFUSED)
    if not params:
        return Statement(text, None)
    if isinstance(params, dict):
        named = {name: _parameter(value) for name, value in params.items()}
        return Statement(_NAMED_OR_PERCENT.sub(_escape, text), named)
    return Statement(_POSITIONAL_OR_PERCENT.sub(_escape, text), list(map(_parameter, params)))


def _escape(match: re.Match[str]) -> str:
    return match[1] or "%%"


def _parameter(value: Json) -> Any:
    if isinstance(value, float):
        return as_decimal(value)  # As a double, it would reach a numeric column with 15 digits.
    if isinstance(value, list):
        types = set(map(type, value)) - {type(None)}
        if types <= {int, float} and float in types:
            return list(map(as_decimal, value))
        if len(types) <= 1 and not types & {dict, list}:
            return value
    return Jsonb(value, dumps=dump_json) if isinstance(value, dict | list) else value
