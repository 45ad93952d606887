"""Each flow's own OpenAPI document."""

import asyncio
import json
import shutil
from pathlib import Path

import jsonschema_rs
import pytest
import schemathesis

from api.flows.components import PREFIX, as_components
from scripts.npm import ROOT, npm
from tests.api.replies import ECHO, answering, problem
from tests.flows import flow
from tests.servers.processes import tracewalk, write_json

HERE = Path(__file__).parent
DOCUMENT = "/v1/flows/quote/openapi.json"


@pytest.fixture(scope="module")
async def token(guarded):
    source = (HERE / "quote.yaml").read_bytes()
    assert (await guarded.admin.send("PUT", "/v1/flows/quote", data=source)).status == 201
    return await guarded.key("shop", "runner", flows=["quote"])


@pytest.fixture(scope="module")
async def runner(guarded, token):
    return await guarded.client(token)


async def described(guarded, definition, name):
    await guarded.admin.publish(definition, name)
    document = await guarded.admin.get(f"/v1/flows/{name}/openapi.json")
    schemathesis.openapi.from_dict(document).validate()
    return document


def start_of(document):
    return next(iter(document["paths"].values()))["post"]


def fits(document, schema, value):
    return jsonschema_rs.is_valid({"components": document["components"], **schema}, value)


async def test_a_generated_client_calls_a_real_run(guarded, runner, token, tmp_path):
    write_json(tmp_path / "quote.json", await runner.get(DOCUMENT))
    shutil.copy(HERE / "caller.mts", tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "canvas/node_modules")
    steps = (
        "openapi-typescript quote.json --output quote.d.ts",
        "tsc --strict --skipLibCheck --module nodenext --types node caller.mts",
        f"node caller.mjs {guarded.url} {token} seen.json",
    )
    await asyncio.to_thread(npm, "exec", "--offline", "-c", " && ".join(steps), folder=tmp_path)
    assert json.loads((tmp_path / "seen.json").read_text()) == {
        "price": 4.5,
        "quote": {"price": 4.5, "currency": "CHF", "shop": "outlet"},
        "status": "ok",
        "wrong": 422,
    }


@pytest.mark.parametrize(
    ("kg", "headers", "status"),
    [(3, {}, 201), (40, {}, 422), ("3", {}, 422), (3, {"Prefer": "respond-async"}, 202)],
)
async def test_a_real_answer_is_one_that_the_document_describes(runner, kg, headers, status):
    document = await runner.get(DOCUMENT)
    reply = await runner.call({"parcel": {"kg": kg}}, "quote", headers=headers)
    assert reply.status == status
    content = start_of(document)["responses"][str(status)]["content"]
    assert fits(document, content[reply.headers["Content-Type"]]["schema"], reply.json)


async def test_only_a_runner_that_was_granted_the_flow_may_read_it(guarded, runner):
    await guarded.admin.publish(ECHO, "other")
    for path in ("other", "other/versions/1", "no-such-flow"):
        reply = await runner.send("GET", f"/v1/flows/{path}/openapi.json")
        assert problem(reply) == (403, "forbidden")
    auditor = await guarded.caller("auditor", "auditor")
    assert (await auditor.get(DOCUMENT))["info"]["description"] == "Prices a parcel."
    assert problem(await auditor.send("GET", "/v1/flows/no/openapi.json")) == (404, "not_found")


async def test_it_tells_nothing_of_the_graph_and_has_206_only_with_a_required_slot(guarded):
    call = {"adapter": "Secret", "args": {"name": "hidden"}, "required": True}
    document = await described(guarded, flow("req -> hidden -> res", hidden=call), "graph")
    assert not any(word in json.dumps(document) for word in ("Secret", "hidden"))
    assert "206" in start_of(document)["responses"]
    assert "206" not in start_of(await described(guarded, ECHO, "graph"))["responses"]


async def test_a_response_is_described_with_its_own_status_headers_and_media_type(guarded):
    headers = {"content-type": "text/csv", "X-Rows": "1"}
    document = await described(guarded, answering("a,b", status=203, headers=headers), "csv")
    responses = start_of(document)["responses"]
    assert "200" not in responses
    assert [*responses["203"]["content"]] == ["text/csv"]
    assert [*responses["203"]["headers"]] == ["X-Request-Id", "X-Run-Status", "X-Rows"]


async def test_the_command_prints_the_current_version_or_a_pinned_one(guarded):
    for type in ("string", "number"):
        await described(guarded, ECHO | {"output_schema": {"type": type}}, "twice")
    env = {"TRACEWALK_URL": guarded.url, "TRACEWALK_TOKEN": await guarded.key("cli", "author")}
    for flags, path, type in (((), "", "number"), (("--version", 1), "/versions/1", "string")):
        document = json.loads((await tracewalk("openapi", "twice", *flags, env=env)).stdout)
        assert f"/v1/flows/twice{path}/runs" in document["paths"]
        assert document["components"]["schemas"]["Output"] == {"type": type}


async def test_an_output_schema_that_is_not_valid_is_refused(guarded):
    definition = ECHO | {"output_schema": {"type": "thing"}}
    reply = await guarded.admin.send("PUT", "/v1/flows/invalid", json=definition)
    assert problem(reply) == (422, "invalid_definition")
    assert "`output_schema` is not a valid JSON Schema" in reply.json["detail"]


NUMBER = {"type": "number"}


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"$ref": "#/$defs/n", "$defs": {"n": NUMBER}}, 1, "1"),
        ({"$ref": "#/definitions/n/items", "definitions": {"n": {"items": NUMBER}}}, 1, "1"),
        ({"$ref": "#/$defs/a~1b", "$defs": {"a/b": NUMBER}}, 1, "1"),
        ({"type": "array", "items": {"$ref": "#"}}, [[[]]], [[1]]),
        ({"$ref": "#n", "$defs": {"n": NUMBER | {"$anchor": "n"}}}, 1, "1"),
        ({"$id": "urn:a", "$ref": "urn:a#/$defs/n", "$defs": {"n": NUMBER}}, 1, "1"),
        ({"const": {"$ref": "#/a"}}, {"$ref": "#/a"}, {}),
        (
            {"properties": {"const": {"$ref": "#/properties/$ref"}, "$ref": NUMBER}},
            {"const": 1},
            {"const": "1"},
        ),
    ],
)
def test_a_schema_means_the_same_once_it_is_moved_into_a_document(schema, good, bad):
    moved = as_components("Input", schema)
    # In an OpenAPI document, each component is known to be a schema.
    document = {"$defs": json.loads(json.dumps(moved).replace(PREFIX, "#/$defs/"))}
    for each in (schema, document | {"$ref": "#/$defs/Input"}):
        assert [jsonschema_rs.is_valid(each, it) for it in (good, bad)] == [True, False]
