"""A JSON Schema for flow files, which gives an editor completion and a first check."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue, models_json_schema
from pydantic_core import core_schema

from dagdefs import limits
from dagdefs.catalog import Schema
from dagdefs.definition import Definition
from dagdefs.nodes.contract import Adapters
from dagdefs.registry import Registry

_TEXT = ["string", "number"]


class _AsWritten(GenerateJsonSchema):
    """YAML takes `label: 2031` for a number, and a flow takes that for text."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": _TEXT}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def flow_file_schema(registry: Registry, adapters: Adapters | None) -> Schema:
    """With adapters, a call must name one of them, and its `args` are those of that one's kind."""
    types = {declared.type_name: declared for declared in registry.list()}
    models: list[type[BaseModel]] = [Definition, *types.values(), *registry.kinds.values()]
    refs, whole = models_json_schema(
        [(model, "validation") for model in models], schema_generator=_AsWritten
    )
    definitions = whole["$defs"]
    kinds = {kind: refs[args, "validation"] for kind, args in registry.kinds.items()}
    for part in _parts(definitions):
        if part.get("x-template") == "text":
            part["type"] = [*_TEXT, "boolean"]
    for model in definitions.values():
        if model.get("properties", {}).get("args", {}).get("x-widget") == "args":
            _tie_args(model, kinds, adapters)
    flow = definitions.pop(Definition.__name__)
    nodes = _node({name: refs[declared, "validation"] for name, declared in types.items()})
    flow["properties"]["nodes"] = {"type": "array", "items": nodes, "maxItems": limits.NODES}
    about = {"$schema": _AsWritten.schema_dialect, "title": "Tracewalk flow"}
    return {**flow, **about, "$defs": definitions}


def _node(types: Mapping[str, Schema]) -> Schema:
    """Conditions, since of a `oneOf` an editor can say only that nothing fits."""
    return {
        "type": "object",
        "required": ["id", "type"],
        "properties": {"type": {"enum": [*types]}},
        "allOf": [_when("type", [name], fields) for name, fields in types.items()],
    }


def _tie_args(call: Schema, kinds: Mapping[str, Schema], adapters: Adapters | None) -> None:
    if not adapters:
        call["properties"]["args"]["anyOf"] = [*kinds.values()]
        return
    call["properties"]["adapter"]["enum"] = [*adapters]
    for kind, args in kinds.items():
        if names := [name for name, profile in adapters.items() if profile.kind == kind]:
            rule = _when("adapter", names, {"properties": {"args": args}})
            call.setdefault("allOf", []).append(rule)


def _when(field: str, values: list[str], then: Schema) -> Schema:
    return {"if": {"required": [field], "properties": {field: {"enum": values}}}, "then": then}


def _parts(value: Any) -> Iterator[Schema]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _parts(member)
