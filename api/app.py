"""Puts the routes together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi.routing import APIRoute

from api import codec, health
from api.access import routes as access
from api.access.gate import describe_access, guard
from api.audit import routes as audit
from api.bodies import BodyLimit
from api.callbacks import routes as callbacks
from api.canvas import serve_canvas
from api.errors import describe_errors, handle_errors
from api.flows import contracts, drafts
from api.flows import routes as flows
from api.loopback import LoopbackOnly
from api.resumes import routes as resumes
from api.runs import events, items, routes, start_routes, webhook_routes
from api.schedules import routes as schedules
from api.services import Services
from api.signals import routes as signals
from api.triage import routes as triage
from api.trials import routes as trials


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        describe_errors(document)
        # FastAPI describes a stream with `itemSchema`, which OpenAPI 3.1 does not have.
        events = document["paths"]["/v1/runs/{request_id}/events"]["get"]["responses"]["200"]
        events["content"] = {"text/event-stream": {"schema": {}}}
        describe_access(self, document)
        return document


def create_app(services: Services | None) -> FastAPI:
    """Without services, it can only describe itself."""
    app = _App(
        title="Tracewalk",
        summary="Publish flows, run them on Temporal, and read why each node ran.",
        version=version("tracewalk"),
        generate_unique_id_function=_operation_id,
        separate_input_output_schemas=False,
        docs_url=None,  # These pages would load their scripts from another host.
        redoc_url=None,
    )
    app.state.services = services
    for part in (
        start_routes,
        webhook_routes,
        routes,
        events,
        items,
        signals,
        resumes,
        triage,
        schedules,
        callbacks,
        flows,
        contracts,
        drafts,
        trials,
        audit,
        access,
        codec,
        health,
    ):
        app.include_router(part.router)
    serve_canvas(app)
    handle_errors(app)
    app.add_middleware(BodyLimit)
    if services and services.credentials:
        guard(app, services.credentials)
    else:
        app.add_middleware(LoopbackOnly)
    if services and services.temporal_ui_url:
        app.add_middleware(codec.TemporalUiAccess, services.temporal_ui_url)
    return app


def _operation_id(route: APIRoute) -> str:
    return route.name
