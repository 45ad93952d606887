"""Routes for a flow that is still being written. None of them stores anything."""

import asyncio
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from api.access.roles import Permission, needs
from api.bodies import read_body
from api.flows.schemas import Validation
from api.services import Using
from dagdefs import limits
from dagdefs.catalog import Catalog, Schema, describe_catalog
from dagdefs.errors import InvalidDefinition
from dagdefs.file_schema import flow_file_schema
from dagdefs.nodes.contract import Adapters
from dagdefs.reading import read_document
from dagdefs.registry import REGISTRY
from dagdefs.values import Json, parse_json
from dagdefs.warnings import warnings_about
from dagdefs.writing import write_yaml

router = APIRouter(prefix="/v1", tags=["drafts"], dependencies=[needs(Permission.READ_FLOWS)])

_GREETING = {
    "nodes": [
        {"id": "req", "type": "request"},
        {"id": "res", "type": "response", "body": {"greeting": "Hello {{ input.name }}"}},
    ],
    "connections": [{"from": "req", "to": "res"}],
}
_ANY = {"type": ["object", "array", "string", "number", "boolean", "null"]}
_AS_JSON = {"application/json": {"schema": {"type": "object"}, "example": _GREETING}}
_AS_YAML = {"application/yaml": {"schema": {}, "example": write_yaml(_GREETING)}}
FLOW_FILE: dict[str, Any] = {"requestBody": {"required": True, "content": _AS_JSON | _AS_YAML}}


class YamlResponse(PlainTextResponse):
    media_type = "application/yaml"


@router.get("/catalog")
def get_catalog(using: Using) -> Catalog:
    """The node types, adapter kinds and adapters that a flow may use, with their schemas."""
    return describe_catalog(REGISTRY, using.adapters)


@router.get("/flow.schema.json")
def get_flow_schema(using: Using) -> Schema:
    """A JSON Schema for flow files, with this server's node types and adapters."""
    return flow_file_schema(REGISTRY, using.adapters)


@router.post("/validate", openapi_extra=FLOW_FILE)
async def validate_flow(request: Request, using: Using) -> Validation:
    """What a publish would say of this JSON or YAML."""
    source = await read_body(request, limits.DEFINITION_BYTES)
    return await asyncio.to_thread(_validate, source, using.adapters)


@router.post(
    "/yaml",
    response_class=YamlResponse,
    responses={200: {"content": {"application/yaml": {"schema": _ANY}}}},
    openapi_extra={"requestBody": {"required": True, "content": _AS_JSON}},
)
async def to_yaml(request: Request) -> str:
    """A definition as a YAML file, whether or not it is valid."""
    source = await read_body(request, limits.DEFINITION_BYTES)
    return await asyncio.to_thread(lambda: write_yaml(parse_json(source)))


def _validate(source: bytes, adapters: Adapters) -> Validation:
    try:
        plan = REGISTRY.compile(source, adapters)
    except InvalidDefinition as error:
        return Validation(problems=list(error.problems), warnings=[], definition=_as_json(source))
    definition = plan.definition.as_written()
    return Validation(problems=[], warnings=warnings_about(plan, source), definition=definition)


def _as_json(source: bytes) -> Json:
    try:
        return read_document(source).value
    except InvalidDefinition:
        return None
