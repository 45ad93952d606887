"""Reads PostgreSQL's values as JSON, losing no digit. A type not named here arrives as text."""

import base64
import json
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Loader

from dagdefs import limits
from dagdefs.values import Json, as_decimal, too_large

OUTPUT_SETTINGS = (
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = iso_8601; "
    "SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3"
)
"""Makes the server write values as they are read below."""

_WHOLE_HOUR_OFFSET = re.compile(r":[\d.]+[+-]\d\d$")


def _number(text: str) -> Json:
    if text.lstrip("-").isdigit():
        return int(text) if len(text) <= limits.NUMBER_DIGITS else text
    double = float(text)
    try:
        exact = Decimal(text)
    except InvalidOperation:
        return text
    return double if exact.is_finite() and as_decimal(double) == exact else text


def _double(text: str) -> Json:
    return text if text in ("NaN", "Infinity", "-Infinity") else float(text)


def _json(text: str) -> Json:
    value = json.loads(text, parse_int=_number, parse_float=_number)
    if "\\ud" in text or "\\uD" in text:
        json.dumps(value, ensure_ascii=False).encode()  # Raises for half of a surrogate pair.
    return value


def _moment(text: str) -> str:
    """ISO 8601 by way of text, since Python has no `infinity` and no year 10000."""
    if text.endswith(" BC"):
        return text
    return text.replace(" ", "T") + (":00" if _WHOLE_HOUR_OFFSET.search(text) else "")


def _bytes(text: str) -> str:
    return base64.b64encode(bytes.fromhex(text.removeprefix("\\x"))).decode()


_READERS: dict[str, Callable[[str], Json]] = {
    "bool": lambda text: text == "t",
    "numeric": _number,
    "bytea": _bytes,
    **dict.fromkeys(("int2", "int4", "int8", "oid"), int),
    **dict.fromkeys(("float4", "float8"), _double),
    **dict.fromkeys(("json", "jsonb"), _json),
    **dict.fromkeys(("timestamp", "timestamptz", "timetz"), _moment),
}


def _loader(read: Callable[[str], Json]) -> type[Loader]:
    class JsonLoader(Loader):
        def load(self, data: Buffer) -> Json:
            if len(data) > 2 * limits.PAYLOAD_BYTES:  # Not worth copying, even if it is hex.
                raise too_large("The result", limits.PAYLOAD_BYTES)
            return read(str(data, "utf-8"))

    return JsonLoader


def json_adapters() -> AdaptersMap:
    """Arrays follow, since psycopg reads their members with these loaders."""
    adapters = AdaptersMap(psycopg.adapters)
    for info in adapters.types:
        adapters.register_loader(info.oid, _loader(_READERS.get(info.name, str)))
    return adapters
