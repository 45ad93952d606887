"""Walks every route with every role, and with none."""

import asyncio
import re

import pytest
from fastapi import FastAPI

from api.access.gate import guard
from api.access.roles import Role
from api.app import create_app
from tests.api.replies import ECHO, problem

ANYONE = "anyone"
SIGNED_IN = "runner author operator approver auditor monitor admin roleless"
READERS = "author operator approver auditor admin"

WHO_MAY = {
    "POST /v1/flows/{name}/runs": "runner author admin",
    "POST /v1/flows/{name}/versions/{version}/runs": "runner author admin",
    "POST /v1/webhooks/{webhook}": ANYONE,
    "GET /v1/runs": f"runner {READERS}",
    "GET /v1/runs/{request_id}": f"runner {READERS}",
    "GET /v1/runs/{request_id}/trace": f"runner {READERS}",
    "GET /v1/runs/{request_id}/overlay": f"runner {READERS}",
    "GET /v1/runs/{request_id}/events": f"runner {READERS}",
    "GET /v1/runs/{request_id}/nodes/{node_id}": READERS,
    "GET /v1/runs/{request_id}/nodes/{node_id}/items": READERS,
    "POST /v1/runs/{request_id}/signals/{name}": "runner author operator approver admin",
    "GET /v1/approvals": READERS,
    "POST /v1/runs/{request_id}/cancel": "runner author operator admin",
    "POST /v1/runs/{request_id}/erase": "admin",
    "POST /v1/runs/{request_id}/resume": "operator admin",
    "POST /v1/resumes": "operator admin",
    "GET /v1/resumes/{job_id}": "operator admin",
    "POST /v1/resumes/{job_id}/stop": "operator admin",
    "GET /v1/triage/failures": READERS,
    "GET /v1/triage/stalls": READERS,
    "POST /v1/flows/{name}/pause": "operator admin",
    "POST /v1/flows/{name}/unpause": "operator admin",
    "GET /v1/flows": READERS,
    "GET /v1/flows/{name}": READERS,
    "PUT /v1/flows/{name}": "author admin",
    "DELETE /v1/flows/{name}": "author admin",
    "GET /v1/flows/{name}/versions": READERS,
    "GET /v1/flows/{name}/versions/{version}": READERS,
    "POST /v1/flows/{name}/rollback": "author operator admin",
    "GET /v1/schedules": READERS,
    "GET /v1/schedules/{schedule}": READERS,
    "GET /v1/schedules/{schedule}/firings": READERS,
    "PUT /v1/schedules/{schedule}": "author admin",
    "DELETE /v1/schedules/{schedule}": "author admin",
    "POST /v1/schedules/{schedule}/pause": "author operator admin",
    "POST /v1/schedules/{schedule}/unpause": "author operator admin",
    "POST /v1/schedules/{schedule}/trigger": "author operator admin",
    "GET /v1/callbacks": f"runner {READERS}",
    "POST /v1/callbacks/retry": "operator admin",
    "POST /v1/callbacks/dismiss": "operator admin",
    "GET /v1/flows/{name}/openapi.json": f"runner {READERS}",
    "GET /v1/flows/{name}/versions/{version}/openapi.json": f"runner {READERS}",
    "GET /v1/catalog": READERS,
    "GET /v1/flow.schema.json": READERS,
    "POST /v1/validate": READERS,
    "POST /v1/yaml": READERS,
    "POST /v1/flows/{name}/tests": "author operator admin",
    "POST /v1/flows/{name}/backtest": "author operator admin",
    "GET /v1/runs/{request_id}/case": READERS,
    "GET /v1/audit/events": "auditor admin",
    "GET /v1/audit/export": "auditor admin",
    "GET /v1/audit/key": "auditor admin",
    "GET /v1/audit/checkpoint": "auditor admin",
    "GET /v1/auth/methods": ANYONE,
    "GET /v1/auth/login": ANYONE,
    "GET /v1/auth/callback": ANYONE,
    "GET /v1/auth/me": SIGNED_IN,
    "POST /v1/auth/session": SIGNED_IN,
    "DELETE /v1/auth/session": SIGNED_IN,
    "GET /healthz": ANYONE,
    "GET /readyz": ANYONE,
    "GET /metrics": "operator monitor admin",
    "POST /v1/codec/decode": "operator admin",
}


@pytest.fixture(scope="module")
def operations():
    paths = create_app(None).openapi()["paths"]
    return {f"{method.upper()} {path}": it for path in paths for method, it in paths[path].items()}


@pytest.fixture(scope="module")
async def keys(guarded):
    with_roles = {role: await guarded.key(role, role, flows=["*"]) for role in Role}
    return with_roles | {"roleless": await guarded.key("roleless"), "nobody": None}


def test_the_table_has_every_route(operations):
    assert sorted(operations) == sorted(WHO_MAY)


def test_the_document_says_who_may_call_each_route(operations):
    def told(operation):
        signed_in = " ".join(operation.get("x-roles", [SIGNED_IN]))
        return signed_in if operation["security"] else ANYONE

    assert {route: told(it) for route, it in operations.items()} == WHO_MAY


@pytest.mark.parametrize("route", WHO_MAY)
async def test_a_route_admits_its_roles_and_no_other(guarded, keys, route):
    """What is named does not exist, so a caller who is let in changes nothing."""
    method, path = re.sub(r"{\w+}", "1", route).split()
    found, client = {}, await guarded.client()
    for caller, key in keys.items():
        client.http.cookie_jar.clear()
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        reply = await client.send(method, path, headers=headers)
        assert reply.status < 500, reply.body
        found[caller] = reply.status if reply.status in (401, 403) else "admitted"
    admitted = keys if WHO_MAY[route] == ANYONE else WHO_MAY[route].split()
    refusal = {caller: 403 if key else 401 for caller, key in keys.items()}
    assert found == refusal | dict.fromkeys(admitted, "admitted")


def test_an_auditor_can_reach_nothing_that_changes_anything():
    stores_nothing = ("/v1/validate", "/v1/yaml", "/v1/auth/session")
    routes = [route for route, roles in WHO_MAY.items() if "auditor" in roles]
    assert [
        it for it in routes if not it.startswith("GET") and not it.endswith(stores_nothing)
    ] == []


def test_a_server_does_not_start_with_a_route_that_names_no_permission(guarded):
    app = FastAPI()
    app.get("/forgotten")(lambda: None)
    with pytest.raises(TypeError, match="/forgotten must say once who may call it"):
        guard(app, guarded.services.credentials)


@pytest.mark.parametrize("path", ["/nowhere", "/healthz/", "/healthz%0A", "/v1/flows/healthz"])
async def test_what_is_not_known_to_be_public_needs_a_credential(guarded, path):
    reply = await (await guarded.client()).send("GET", path)
    assert problem(reply) == (401, "unauthorized")
    assert reply.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("target", ["POST /v1/flows/f/runs", "POST /v1/flows/f/rollback"])
async def test_a_stranger_is_refused_before_the_body_is_sent(guarded, target):
    reader, writer = await asyncio.open_connection("127.0.0.1", guarded.url.rpartition(":")[2])
    head = f"{target} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\nExpect: 100-continue\r\n\r\n"
    writer.write(head.encode())
    assert await reader.readline() == b"HTTP/1.1 401 Unauthorized\r\n"
    writer.close()


async def test_any_host_name_will_do(guarded):
    named = {"Host": "flows.example.com"}
    assert (await guarded.admin.send("PUT", "/v1/flows/h", json=ECHO, headers=named)).status == 201
