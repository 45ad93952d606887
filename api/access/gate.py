"""Lets no request reach a route, or have its body read, until its caller is known."""

import re
from collections.abc import Iterator
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute, RouteContext, iter_route_contexts
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from api.access.credentials import Credentials
from api.access.roles import Rule, roles_with
from api.errors import ApiError, as_api_error, problems
from api.store.database import DatabaseUnavailable

_STATIC = r"GET /(openapi\.json|assets/.+)?"  # The same for everybody, and in the wheel.
_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer", "description": "An API key or an OIDC token."},
    "session": {
        "type": "apiKey",
        "in": "cookie",
        "name": "__Host-tracewalk",
        "description": "The canvas's sign-in.",
    },
}


class Gate:
    def __init__(self, app: ASGIApp, credentials: Credentials, public: re.Pattern[str]) -> None:
        self._app = app
        self._credentials = credentials
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        if scope["type"] == "http" and not self._is_public(scope):
            try:
                scope["user"] = await self._credentials.identify(HTTPConnection(scope))
            except (ApiError, DatabaseUnavailable) as error:
                answer = as_api_error(error).response()
        await answer(scope, receive, send)

    def _is_public(self, scope: Scope) -> bool:
        method = "GET" if scope["method"] == "HEAD" else scope["method"]
        return bool(self._public.fullmatch(f"{method} {scope['path']}"))


def guard(app: FastAPI, credentials: Credentials) -> None:
    public = [
        f"{method} {re.sub(r'{[^}]+}', '[^/]+', route.path_format or '')}"
        for route, rule in _rules(app)
        for method in route.methods or ()
        if rule.is_public
    ]
    app.add_middleware(Gate, credentials, re.compile("|".join([_STATIC, *public])))


def describe_access(app: FastAPI, document: dict[str, Any]) -> None:
    """Adds to the OpenAPI document who may call each route."""
    document["components"]["securitySchemes"] = _SCHEMES
    for route, rule in _rules(app):
        for method in route.methods or ():
            operation = document["paths"].get(route.path_format, {}).get(method.lower(), {})
            operation["security"] = [] if rule.is_public else [{name: []} for name in _SCHEMES]
            if not rule.is_public:
                operation.setdefault("responses", {}).update(problems(401, 403))
            if rule.any_of:
                operation["x-roles"] = [*map(str, roles_with(*rule.any_of))]


def _rules(app: FastAPI) -> Iterator[tuple[RouteContext, Rule]]:
    for route in iter_route_contexts(app.routes):
        if isinstance(route.original_route, APIRoute):
            rules = [it.dependency for it in route.dependencies if isinstance(it.dependency, Rule)]
            if len(rules) != 1:
                raise TypeError(f"{route.path} must say once who may call it, with `needs`.")
            yield route, rules[0]
