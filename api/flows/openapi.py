"""One flow's own OpenAPI document: the part of the API's that a caller needs, with its types."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any
from urllib.parse import quote

from fastapi.utils import is_body_allowed_for_status_code

from api.flows.components import PREFIX, as_components
from dagdefs.checks.traits import parts_of
from dagdefs.expressions import Expression
from dagdefs.fieldpath import parse_field_path
from dagdefs.nodes.contract import Node
from dagdefs.nodes.response import Response
from dagdefs.plan import Plan
from dagdefs.predicates import Subject
from dagdefs.registry import REGISTRY
from dagdefs.templates import Text
from dagdefs.values import dump_json

Document = dict[str, Any]

_JSON = "application/json"
_TEXT = {"type": "string"}
_START, _RUN = "/v1/flows/{name}/runs", "/v1/runs/{request_id}"


def describe_flow(api: Document, plan: Plan, version: int, is_pinned: bool) -> Document:
    """It says nothing of the graph or the adapters, which a runner may not read."""
    nodes = [vertex.node for vertex in REGISTRY.load(plan).vertices]
    definition = plan.definition
    pin = f"/versions/{version}" if is_pinned else ""
    paths = {
        f"/v1/flows/{quote(plan.flow)}{pin}/runs": {"post": _start(api, plan, nodes)},
        _RUN: {"get": api["paths"][_RUN]["get"]},
    }
    schemas = _reached(paths, api["components"]["schemas"])
    schemas |= as_components("Input", definition.input_schema or {})
    schemas |= as_components("Output", definition.output_schema or {})
    about = {"description": definition.description} if definition.description else {}
    return {
        "openapi": api["openapi"],
        "info": {"title": plan.flow, "version": str(version), **about},
        "paths": paths,
        "components": api["components"] | {"schemas": schemas},
    }


def _start(api: Document, plan: Plan, nodes: list[Node]) -> Document:
    start: Document = deepcopy(api["paths"][_START]["post"])
    # As plain text, since some generators leave out an operation with a list in a header.
    common = {
        it["name"]: it | {"schema": _TEXT} for it in start["parameters"] if it["in"] == "header"
    }
    read = [("header", name) for name in plan.headers if name not in common]
    read += [("query", name) for name in dict.fromkeys(_query_names(plan, nodes))]
    body = {_JSON: {"schema": {"$ref": f"{PREFIX}Input"}}}
    return start | {
        "operationId": "run",
        "summary": f"Run {plan.flow}",
        "description": "Starts a run, and answers with the flow's own response.",
        "parameters": [
            *common.values(),
            *({"in": to, "name": it, "schema": _TEXT} for to, it in read),
        ],
        "requestBody": {"required": plan.definition.input_schema is not None, "content": body},
        "responses": _responses(start["responses"], nodes),
    }


def _responses(usual: Document, nodes: list[Node]) -> Document:
    """A status that Tracewalk gives too, such as 422, gets both kinds of body."""
    run_headers, partial = usual.pop("200")["headers"], usual.pop("206")
    responses = usual | ({"206": partial} if any(node.is_required() for node in nodes) else {})
    for node in nodes:
        if isinstance(node, Response):
            blank = {"description": "The flow's own response"}
            response = responses.setdefault(str(node.status), blank)
            own = {name: {"schema": _TEXT} for name in node.headers if not _is_media_type(name)}
            response["headers"] = response.get("headers", {}) | run_headers | own
            if is_body_allowed_for_status_code(node.status):
                response["content"] = _with_body(response.get("content", {}), node)
    return dict(sorted(responses.items()))


def _with_body(content: Document, node: Response) -> Document:
    """Its own comes first, since some generators parse every body as the first kind."""
    written = next((it for name, it in node.headers.items() if _is_media_type(name)), None)
    media_type = _JSON if written is None else "*/*" if written.expressions else written.source
    schema = {"$ref": f"{PREFIX}Output"} if node.status < 300 else {}
    other = content.get(media_type, {}).get("schema", schema)
    if other != schema and schema not in other.get("anyOf", ()):
        other = {"anyOf": [other, schema]}
    return {media_type: {}} | content | {media_type: {"schema": other}}


def _is_media_type(header: str) -> bool:
    return header.lower() == "content-type"


def _query_names(plan: Plan, nodes: list[Node]) -> Iterator[str]:
    for expression in parts_of([*nodes, Text(plan.definition.business_key or "")], Expression):
        yield from (
            str(it[2]) for it in expression.reads if it[:2] == ("request", "query") and it[2:]
        )
    for subject in parts_of(nodes, Subject):
        if subject.data_source == "request_query":
            yield from map(str, parse_field_path(subject.field_path)[:1])


def _reached(part: Document, schemas: Document) -> Document:
    """The components that it refers to, directly or not."""
    reached: Document = {}
    unread = [part]
    while unread:
        for name in re.findall(rf'"{PREFIX}([^"/]+)"', dump_json(unread.pop()).decode()):
            if name in schemas and name not in reached:
                reached[name] = schemas[name]
                unread.append(schemas[name])
    return reached
