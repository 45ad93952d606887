"""The OpenAPI document, and whether the server keeps to it under generated requests."""

import asyncio
import os
import sys

import jsonschema_rs
import pytest
import schemathesis

from api.app import create_app
from tests.api.replies import ECHO
from tests.flows import decision, flow

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "8")
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
)


@pytest.fixture(scope="module")
def document():
    return create_app(None).openapi()


def operations(document):
    return [it for path in document["paths"].values() for it in path.values()]


def test_the_document_is_valid(document):
    schemathesis.openapi.from_dict(document).validate()
    names = [operation["operationId"] for operation in operations(document)]
    assert len(names) == len(set(names))


def test_every_error_is_documented_as_problem_details(document):
    problem = {
        "application/problem+json": {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}
    }
    for operation in operations(document):
        for status, response in operation["responses"].items():
            assert status < "400" or response["content"] == problem, operation["operationId"]


def test_every_json_answer_but_a_flows_own_has_a_type(document):
    untyped = {
        operation["operationId"]
        for operation in operations(document)
        for response in operation["responses"].values()
        if response.get("content", {}).get("application/json") == {"schema": {}}
    }
    assert untyped == {"start_run", "start_pinned_run"}


def test_a_start_documents_its_headers(document):
    responses = document["paths"]["/v1/flows/{name}/runs"]["post"]["responses"]
    assert {"X-Request-Id", "X-Run-Status"} <= set(responses["200"]["headers"])
    assert "Location" in responses["202"]["headers"]
    assert "X-Skipped-Slots" in responses["206"]["headers"]


async def test_the_example_of_a_flow_can_be_published_in_each_form(product, document):
    forms = document["paths"]["/v1/flows/{name}"]["put"]["requestBody"]["content"]
    await product.publish(forms["application/json"]["example"])
    same = await product.send("PUT", "/v1/flows/example", data=forms["application/yaml"]["example"])
    assert same.status == 200
    assert (await product.call({"name": "you"})).json == {"greeting": "Hello you"}


async def test_the_error_of_a_run_has_the_documented_shape(product, document):
    schema = {"$ref": "#/components/schemas/ProblemDetails", "components": document["components"]}
    failed, _ = await product.run(flow("req -> d", d=decision("n", "gt", 1)), {})
    assert failed.status == 422
    jsonschema_rs.validate(schema, failed.json)


async def test_generated_requests_meet_no_server_error(stored, tmp_path):
    """Half of the requests name a real flow and run. The run has ended, so its events do too."""
    await stored.publish(ECHO, "customer-360")
    reply, _ = await stored.run(flow("req -> a -> res"))
    (tmp_path / "schemathesis.toml").write_text(f"""
        [dictionaries]
        runs = {{ values = ["{reply.request_id}"] }}
        flows = {{ values = ["customer-360"] }}
        nodes = {{ values = ["req", "a"] }}
        [parameters]
        "path.request_id" = {{ dictionary = "runs", probability = 0.5 }}
        "path.name" = {{ dictionary = "flows", probability = 0.5 }}
        "path.node_id" = {{ dictionary = "nodes", probability = 0.5 }}
    """)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{stored.url}/openapi.json"),
        *("--seed=1", f"--max-examples={EXAMPLES}", f"--checks={','.join(CHECKS)}"),
        *("--phases=examples,coverage,fuzzing", "--suppress-health-check=all"),
        "--request-timeout=60",
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    report, _ = await process.communicate()
    print(report.decode())
    assert process.returncode == 0
