"""Moves a flow's own JSON Schema into the `components` of an OpenAPI document."""

import re
from collections.abc import Iterator

from dagdefs.catalog import Schema
from dagdefs.values import Json, dump_json, parse_json

PREFIX = "#/components/schemas/"

_DEFINITIONS = ("$defs", "definitions")
_BY_NAME = {*_DEFINITIONS, "properties", "patternProperties", "dependentSchemas", "dependencies"}
_DATA = {"const", "default", "enum", "examples"}
_OWN_ADDRESSES = {"$id", "$anchor", "$dynamicAnchor", "$dynamicRef", "$recursiveRef"}


def as_components(name: str, schema: Schema) -> dict[str, Schema]:
    """Its definitions become components too, since generators follow no other references."""
    root: Schema = parse_json(dump_json(schema))  # A copy in which no two parts are one.
    parts = list(_subschemas(root))
    referring = [it for it in parts if isinstance(it.get("$ref"), str)]
    is_local = all(it["$ref"].startswith("#") for it in referring)
    if is_local:
        root.pop("$id", None)
    if not is_local or any(_OWN_ADDRESSES & it.keys() for it in parts):
        return {name: {"$id": f"urn:tracewalk:{name}"} | schema}
    components, moves = {name: root}, {"#": name}
    dialect = {"$schema": root["$schema"]} if "$schema" in root else {}
    for keyword in _DEFINITIONS:
        for key, definition in list(root.get(keyword, {}).items()):
            moved = f"{name}_{key}"
            is_plain = re.fullmatch(r"[\w.-]+", key, re.ASCII) and isinstance(definition, dict)
            if is_plain and moved not in components:
                components[moved] = root[keyword].pop(key)
                definition |= dialect
                moves[f"#/{keyword}/{key}"] = moved
        if not root.get(keyword):
            root.pop(keyword, None)
    for part in referring:
        start = "/".join(part["$ref"].split("/")[:3])
        start = start if start in moves else "#"
        part["$ref"] = PREFIX + moves[start] + part["$ref"].removeprefix(start)
    return components


def _subschemas(value: Json) -> Iterator[Schema]:
    """A `$ref` is no reference where it names a property, or stands in an example."""
    if isinstance(value, list):
        for member in value:
            yield from _subschemas(member)
    elif isinstance(value, dict):
        yield value
        for keyword, member in value.items():
            if keyword in _BY_NAME and isinstance(member, dict):
                yield from _subschemas(list(member.values()))
            elif keyword not in _DATA:
                yield from _subschemas(member)
