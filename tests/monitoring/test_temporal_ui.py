"""What the Temporal UI is given to show."""

import pytest
from temporalio.api.sdk.v1 import WorkflowMetadata
from temporalio.client import WorkflowFailureError

from dagdefs.outcomes import StartTimer
from tests.encryption.keys import OLD
from tests.flows import flow, node, transform
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tracewalk import namespace
from tracewalk.connecting import connect
from tracewalk.errors import CommandError
from tracewalk.settings import Settings
from workflows.captions import Progress


@pytest.mark.parametrize("keys", [None, OLD], ids=["plain", "encrypted"])
async def test_a_reader_with_no_key_sees_which_nodes_run_wait_and_have_failed(
    temporal_address, tmp_path, adapters, backend, keys
):
    backend.hold("a")
    backend.script("b", Answer(status=503))
    backend.script("c", Answer(status=401))
    definition = flow(
        "req -> a -> res",
        "req -> b",
        "req -> c -> t",
        b={"retry": {"attempts": 2, "backoff_ms": 50_000}},
        t=node("router.try"),
    )
    async with running_product(temporal_address, tmp_path, adapters, encryption_keys=keys) as it:
        request_id = await it.start(definition)
        await it.trace_when(request_id, lambda trace: trace.attempts("b") == ["http_503"])
        await it.trace_when(request_id, lambda trace: trace.outcome("t") == "ok")
        handle = (await connect(it.settings)).get_workflow_handle(request_id)
        said = await handle.query("__temporal_workflow_metadata", result_type=WorkflowMetadata)
    running, waiting, failed, total = said.current_details.split("\n\n")
    assert (running, failed) == ("**Running:** `a (Backend)`", "**Failed:** `c (http_401)`")
    assert waiting.startswith("**Waiting:** `b (")
    assert waiting.endswith(" ms before a retry)`")
    assert total == "3 of 6 nodes have settled."


def test_current_details_stay_short_in_a_wide_flow():
    progress = Progress(2000)
    for number in range(2000):
        progress.note(StartTimer(f"n{number}", 5))
    assert "`n9 (5 ms)` and 1990 more" in progress.markdown()


async def test_details_link_to_the_replay_and_keep_a_description_as_text(
    temporal_address, tmp_path, adapters
):
    described = flow("req -> res", settings={"description": "``\n\n# [x](https://a.example)"})
    public = {"public_url": "https://flows.example/"}
    async with running_product(temporal_address, tmp_path, adapters, **public) as product:
        request_id = await product.start(described, name="_a_")
        run = await product.handle(request_id).describe()
    assert await run.static_summary() == "`_a_` v1"
    assert (await run.static_details()).split("\n\n") == [
        "``` `` # [x](https://a.example) ```",
        f"[Replay this run on the canvas](https://flows.example/?replay={request_id})",
    ]


async def test_a_failure_names_its_node_and_shows_no_stack_of_ours(product, backend):
    backend.script("a", Answer(status=401))
    reply, _ = await product.run(flow("req -> a -> res"))
    with pytest.raises(WorkflowFailureError) as raised:
        await product.handle(reply.request_id).result()
    assert raised.value.cause.message.startswith("a failed with http_401: ")
    assert raised.value.cause.failure.stack_trace == ""


@pytest.mark.parametrize(
    ("key", "sensitive", "indexed"),
    [
        ("request.body.order", ["request.body.card", "nodes.a.card"], ["o-1"]),
        ("nodes.t", [], ["4111-1111"]),
        ("request.body.card", ["request.body.card"], None),
        ("request.body.copy", ["request.body.card"], None),
        ("request.body.card", ["nodes.req.card"], None),
        ("nodes.t", ["request.body.card"], None),
        ("nodes.a", ["nodes.a"], None),
    ],
)
async def test_a_sensitive_value_is_kept_out_of_search_attributes(product, key, sensitive, indexed):
    settings = {"business_key": f"{{{{ {key} }}}}", "sensitive": sensitive}
    definition = flow("req -> t -> a -> res", t=transform("{{ input.card }}"), settings=settings)
    body = {"order": "o-1", "card": "4111-1111", "copy": "4111-1111"}
    reply, trace = await product.run(definition, body)
    described = await product.handle(reply.request_id).describe()
    assert described.search_attributes.get("BusinessKey") == indexed
    assert "business_key" in trace


async def test_an_attribute_of_the_wrong_type_is_named(temporal_address, monkeypatch):
    client = await connect(Settings(temporal_address=temporal_address))
    monkeypatch.setitem(namespace.SEARCH_ATTRIBUTES, "FlowVersion", "Text")
    for step in (namespace.check_namespace, namespace.register_attributes):
        with pytest.raises(CommandError, match=r"wrong type.*FlowVersion \(Text\)"):
            await step(client)
