"""Looks for a planted value in all that Temporal and the blob store hold of a run."""

import hashlib
import json

import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DescribeWorkflowExecutionRequest

from tests.encryption.keys import OLD
from tests.flows import flow, node, post, predicate, transform
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tests.waiting import until

PLANTED = "Quillfeather"
BODY = {"name": PLANTED, "large": PLANTED * 20_000}


def planted_flow(mode, fails):
    guard = predicate("name", "eq", "nobody" if fails else PLANTED)
    settings = {"mode": mode, "business_key": "{{ request.body.name }}", "description": PLANTED}
    return flow(
        "req -> small -> large -> write -> t -> g -> res",
        "req -> broken",
        settings=settings,
        small={"args": {"query": {"name": "{{ request.body.name }}"}}},
        broken={"fallback": [{"value": PLANTED}]},
        write=post(args={"body": "{{ request.body }}"}),
        t=transform({"name": "{{ request.body.name }}"}),
        g=node("util.guard", **guard, message="{{ input.name }} may not."),
    )


async def held_of(product, request_id):
    client = product.services.runs.client
    execution = WorkflowExecution(workflow_id=request_id)
    request = DescribeWorkflowExecutionRequest(namespace=client.namespace, execution=execution)

    async def listed():
        query = f'WorkflowId = "{request_id}" AND ExecutionStatus != "Running"'
        return [it.raw_info async for it in client.list_workflows(query)]

    places = {
        "history": (await product.handle(request_id).fetch_history()).events,
        "description": [await client.workflow_service.describe_workflow_execution(request)],
        "visibility": await until(listed),
    }
    held = {name: b"".join(it.SerializeToString() for it in all) for name, all in places.items()}
    return held | {"blobs": b"".join(it.read_bytes() for it in blobs_of(product))}


def blobs_of(product):
    return list(product.settings.data_dir.glob("blobs/*/*"))


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("mode", ["standard", "express"])
@pytest.mark.parametrize("keys", [None, OLD], ids=["plain", "encrypted"])
async def test_a_value_is_everywhere_without_keys_and_nowhere_with_them(
    temporal_address, tmp_path, adapters, backend, keys, mode, fails
):
    backend.script("small", Answer(PLANTED))
    backend.script("large", Answer(PLANTED * 20_000))
    backend.script("broken", Answer(PLANTED, status=400))
    async with running_product(temporal_address, tmp_path, adapters, encryption_keys=keys) as it:
        reply, trace = await it.run(planted_flow(mode, fails), BODY)
        held = await held_of(it, reply.request_id)
    assert trace["status"] == ("failed" if fails else "ok")
    assert PLANTED in reply.body.decode()
    assert trace["business_key"] == PLANTED
    assert all(held.values())
    found = {place for place, data in held.items() if PLANTED.encode() in data}
    assert found == (set() if keys else held.keys())
    assert (b"core_local_activity" in held["history"]) is (mode == "express")
    assert (b"answered 400" in held["history"]) is not bool(keys)
    assert b"write (Backend)" in held["history"]


async def test_a_blob_is_not_named_by_a_hash_of_its_content(temporal_address, tmp_path, adapters):
    async with running_product(temporal_address, tmp_path, adapters, encryption_keys=OLD) as it:
        reply, _ = await it.run(flow("req -> res"), BODY)
        [started, *_] = (await it.handle(reply.request_id).fetch_history()).events
        claim = started.workflow_execution_started_event_attributes.input.payloads[0]
        [content] = await it.services.runs.client.data_converter.payload_codec.decode([claim])
    assert json.loads(content.data)["request"]["body"] == BODY
    names = [blob.name for blob in blobs_of(it)]
    assert names
    assert hashlib.sha256(content.data).hexdigest() not in names


async def test_business_keys_can_be_indexed_on_purpose(temporal_address, tmp_path, adapters):
    settings = {"encryption_keys": OLD, "temporal_business_keys": True}
    async with running_product(temporal_address, tmp_path, adapters, **settings) as it:
        keyed = flow("req -> res", settings={"business_key": "{{ request.body }}"})
        reply, _ = await it.run(keyed, "o-1")
        described = await it.handle(reply.request_id).describe()
    assert described.search_attributes["BusinessKey"] == ["o-1"]
