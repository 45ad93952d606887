"""Every error leaves the API as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic import Field
from starlette.exceptions import HTTPException

from api.audit.seal import SealBroken
from api.store.database import DatabaseUnavailable
from dagdefs.errors import FlowError, InvalidDefinition, Problem, shorten
from dagdefs.model import Model, Omittable
from workflows.keys import MissingKey
from workflows.runs import RunNotFound, TemporalRefused, TemporalUnavailable

logger = logging.getLogger(__name__)

MEDIA_TYPE = "application/problem+json"
_STATUS_OF_BAD_INPUT = {"invalid_json": 400, "too_large": 413}
_NOT_JSON = "The body is not valid JSON."


class ProblemDetails(Model):
    type: str = "about:blank"
    title: str = Field(examples=["Bad Gateway"])
    status: int = Field(examples=[502])
    code: str = Field(examples=["http_503"])
    """The cause, for programs."""
    detail: str
    """The cause, for people."""
    request_id: Omittable[str] = None
    node_id: Omittable[str] = None
    problems: Omittable[tuple[Problem, ...]] = None
    """All that is wrong with a definition."""


class ApiError(Exception):
    def __init__(self, status: int, code: str, detail: str, **more: Any) -> None:
        super().__init__(detail)
        title = HTTPStatus(status).phrase
        self.details = ProblemDetails(title=title, status=status, code=code, detail=detail, **more)

    def response(self, headers: Mapping[str, str] | None = None) -> Response:
        if self.details.request_id:
            headers = {"X-Request-Id": self.details.request_id, **(headers or {})}
        if self.details.status == 401:
            headers = {"WWW-Authenticate": "Bearer", **(headers or {})}
        if self.details.status in (429, 503):
            headers = {"Retry-After": "1", **(headers or {})}
        return Response(self.details.model_dump_json(), self.details.status, headers, MEDIA_TYPE)


def not_found(detail: str) -> ApiError:
    return ApiError(404, "not_found", detail)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's error responses, for OpenAPI."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}}
    return {
        str(status): {"description": HTTPStatus(status).phrase, "content": content}
        for status in statuses
    }


def describe_errors(document: dict[str, Any]) -> None:
    """Adds to the OpenAPI document their schema, and those that any body can bring about."""
    problem = ProblemDetails.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas = document["components"]["schemas"]
    schemas |= problem.pop("$defs") | schemas | {"ProblemDetails": problem}
    for operation in (it for path in document["paths"].values() for it in path.values()):
        if "requestBody" in operation:
            operation["responses"] |= problems(400, 413, 415)


def handle_errors(app: FastAPI) -> None:
    async def respond(request: Request, error: Exception) -> Response:
        told, headers = as_api_error(error), getattr(error, "headers", None)
        if told.details.status == 405:
            headers = {"Allow": _allowed_methods(app, request.scope["path"])}
        return told.response(headers)

    # Each by name, since Starlette logs as a fault whatever only `Exception` catches.
    for kind in (
        ApiError,
        FlowError,
        InvalidDefinition,
        RequestValidationError,
        HTTPException,
        SealBroken,
        RunNotFound,
        MissingKey,
        TemporalUnavailable,
        DatabaseUnavailable,
        Exception,
    ):
        app.add_exception_handler(kind, respond)


def _allowed_methods(app: FastAPI, path: str) -> str:
    """RFC 9110 asks for all of a path's, but the router names only those of its first route."""
    routes = (
        it for it in iter_route_contexts(app.routes) if it.methods and it.path_regex.match(path)
    )
    methods = {method for route in routes for method in route.methods or ()} or {"GET"}
    return ", ".join(sorted(methods | {"HEAD"} if "GET" in methods else methods))


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case FlowError():
            return ApiError(_STATUS_OF_BAD_INPUT.get(error.code, 422), error.code, error.message)
        case InvalidDefinition(problems=found):
            more = f" There are {len(found) - 1} more in `problems`." if len(found) > 1 else ""
            return ApiError(422, "invalid_definition", found[0].message + more, problems=found)
        case RequestValidationError():
            return _invalid_request(error)
        case HTTPException(__cause__=FlowError() as cause):  # FastAPI was reading the body.
            return as_api_error(cause)
        case HTTPException(status_code=400, __cause__=ValueError() | RecursionError()):
            return ApiError(400, "invalid_json", _NOT_JSON)
        case HTTPException():
            code = HTTPStatus(error.status_code).phrase.lower().replace(" ", "_")
            return ApiError(error.status_code, code, f"{error.detail}.")
        case SealBroken():
            return ApiError(500, "seal_broken", f"{error} Export the whole log and verify it.")
        case MissingKey():
            return ApiError(503, "missing_key", f"This server cannot read the run. {error}")
        case RunNotFound():
            return not_found("No run has that request id.")
        case TemporalRefused():
            logger.error("Temporal refused a request: %s", error)
            detail = "Temporal refused the request. The server's log has the cause."
            return ApiError(500, "temporal_refused", detail)
        case TemporalUnavailable() | DatabaseUnavailable():
            part = "Temporal" if isinstance(error, TemporalUnavailable) else "The database"
            logger.warning("%s is unavailable: %s", part, error)
            return ApiError(503, "unavailable", f"{part} is unavailable. Try again shortly.")
    return ApiError(500, "internal_error", "The server has a fault. Its log has the cause.")


def _invalid_request(error: RequestValidationError) -> ApiError:
    faults = error.errors()
    if any(fault["type"] == "json_invalid" for fault in faults):
        return ApiError(400, "invalid_json", _NOT_JSON)
    if isinstance(error.body, bytes):
        return ApiError(415, "unsupported_media_type", "Send `Content-Type: application/json`.")
    told = "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
        for fault in faults
    )
    return ApiError(422, "invalid_input", shorten(told.encode(errors="replace").decode()))
