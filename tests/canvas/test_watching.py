"""Live runs, and replays of past ones."""

import asyncio
import re

import pytest
from playwright.async_api import expect

from tests.archive.runs import archived
from tests.canvas.relay import Relay
from tests.flows import decision, flow, node, transform
from tests.servers.backend import Answer
from tests.servers.product import running_product

BRANCHING = flow(
    "req -> crm -> d",
    "d.yes -> perks -> m -> res",
    "d.no -> offer -> m",
    d=decision("tier", "eq", "premium", data_source="slot_result:crm"),
)
STANDARD = {"tier": "standard"}
TEMPORAL_UI = "http://127.0.0.1:8233"


@pytest.fixture
async def product(temporal_address, tmp_path, adapters):
    async with running_product(
        temporal_address, tmp_path, adapters, temporal_ui_url=TEMPORAL_UI
    ) as running:
        yield running


async def border_of(node):
    return await node.evaluate("node => getComputedStyle(node, '::before').borderTopStyle")


async def test_the_path_lights_up_as_a_run_goes(canvas, product, backend):
    crm, offer = backend.hold("crm", json=STANDARD), backend.hold("offer")
    await product.publish(BRANCHING)
    await canvas.edit()
    await canvas.click("Run", "Run version 1")
    await canvas.has_status(req="ok", crm="running", d="pending")
    crm.set()
    await canvas.has_status(crm="ok", perks="skipped", offer="running", res="pending")
    offer.set()
    await expect(canvas.run_status).to_contain_text("OK")
    await expect(canvas.edge("Connection from d (no) to offer")).to_have_attribute(
        "data-mark", "taken"
    )
    await expect(canvas.edge("Connection from d (yes) to perks")).to_have_attribute(
        "data-mark", "untaken"
    )
    assert await border_of(canvas.node("perks")) == "dashed"
    await expect(canvas.details).to_contain_text('"offer": "offer"')


async def test_retry_fallback_and_error_are_told_in_words(canvas, product, backend):
    release = asyncio.Event()
    backend.script("again", Answer(status=503), Answer(after=release))
    backend.script("spare", Answer(status=404))
    backend.script("broken", Answer(status=500))
    described = {"again": {"retry": {"attempts": 2}}, "spare": {"fallback": [{"value": 0}]}}
    definition = flow("req -> again -> broken", "req -> spare", **described)
    await canvas.open(run=await product.start(definition))
    await expect(canvas.node("again")).to_contain_text("Retrying")
    release.set()
    await expect(canvas.node("broken")).to_contain_text("Error · http_500")
    await expect(canvas.node("spare")).to_contain_text("Fallback · http_404")
    await expect(canvas.node("again")).to_contain_text("2 tries")
    await canvas.node("again").click()
    attempts = canvas.details.get_by_role("listitem")
    await expect(attempts).to_contain_text(["http_503", "OK"])


async def test_a_test_request_carries_its_headers_and_query(canvas, product):
    echo = transform(['{{ request.headers."x-tenant" }}', "{{ request.query.name }}"])
    await product.publish(flow("req -> t -> res", t=echo))
    await canvas.edit()
    await canvas.click("Run", "Add to Headers", "Add to Query")
    await canvas.field("Headers name 1").fill("X-Tenant")
    await canvas.field("Headers value 1").fill("acme")
    await canvas.field("Query value 1").fill("a&b=c")
    await canvas.click("Run version 1")
    await expect(canvas.details.get_by_role("figure")).to_have_text('[ "acme", "a&b=c" ]')


async def test_a_dropped_connection_catches_up(canvas, product, backend):
    release = backend.hold("a")
    request_id = await product.start(flow("req -> a -> b"))
    async with Relay(product.url) as relay:
        canvas.url = relay.url
        await canvas.open(run=request_id)
        await canvas.has_status(a="running")
        relay.cut()
        await canvas.shows("The connection is lost.")
        release.set()
        await product.ended(request_id)
        relay.is_cut = False
        await canvas.has_status(a="ok", b="ok")
        await expect(canvas.page.get_by_text("The connection is lost.")).to_have_count(0)


async def test_a_live_run_can_be_cancelled(canvas, product):
    await canvas.open(run=await product.start(flow("req -> w", w=node("util.delay", ms=10**8))))
    await canvas.click("Cancel run")
    await expect(canvas.run_status).to_contain_text("Cancelled")


async def test_an_archived_run_is_replayed_as_it_ran_and_nothing_executes(canvas, product, backend):
    backend.script("crm", Answer(STANDARD))
    request_id = (await product.run(BRANCHING))[0].request_id
    await archived(product, request_id)
    await product.publish(flow("req -> newer"))
    methods = set()
    canvas.page.on("request", lambda request: methods.add(request.method))

    await canvas.open(page="audit")
    await canvas.page.get_by_role("link", name="Replay on Canvas").click()
    await expect(canvas.page).to_have_url(f"{product.url}/?replay={request_id}")
    await canvas.shows("Replay · read-only")
    await canvas.node("perks").click()
    await expect(canvas.details).to_contain_text("tier was standard, not premium")
    await canvas.press("Delete")
    await canvas.click("Go to d")
    await expect(canvas.details.get_by_label("Input", exact=True)).to_contain_text("standard")
    await expect(canvas.nodes).to_have_count(7)
    assert (methods, backend.names) == ({"GET"}, ["crm", "offer"])


async def test_a_replay_steps_scrubs_and_plays_beside_its_critical_path(canvas, product, backend):
    release = backend.hold("slow")
    request_id = await product.start(flow("req -> quick -> m", "req -> slow -> m"))
    await product.trace_when(request_id, lambda trace: trace.outcome("quick") == "ok")
    release.set()
    await product.ended(request_id)
    await canvas.open(replay=request_id)
    critical = canvas.page.get_by_role("button", name="on the critical path")
    await expect(critical).to_contain_text(["req", "slow", "m"])
    await expect(critical).to_have_count(3)
    link = canvas.page.get_by_role("link", name="Open in Temporal")
    await expect(link).to_have_attribute("href", re.compile(f"{TEMPORAL_UI}/.*{request_id}"))

    await canvas.click("Step back", "Step back")
    await canvas.has_status(quick="ok", slow="running", m="pending")
    await canvas.field("Step").fill("0")
    await canvas.has_status(req="pending")
    await canvas.click("Speed: 1 times", "Play")
    await canvas.has_status(m="ok")


async def test_the_log_is_filtered_and_its_filters_are_in_the_address(canvas, product, backend):
    await product.publish(BRANCHING)
    backend.script("crm", Answer(STANDARD), Answer(status=500))
    passed, failed = [(await product.call()).request_id for _ in range(2)]
    await archived(product, passed)
    await archived(product, failed)
    replays = canvas.page.get_by_role("link", name="Replay on Canvas")
    await canvas.open(page="audit")
    await canvas.field("Status").select_option("Failed")
    await expect(replays).to_have_count(1)
    await canvas.page.reload()
    await expect(replays).to_have_attribute("href", f"/?replay={failed}")
    await canvas.open(page="runs", branch="d:no")
    await expect(replays).to_have_attribute("href", f"/?replay={passed}")
    await canvas.field("Branch taken").fill("d:yes")
    await canvas.shows("No runs match these filters")


async def test_an_erased_run_says_so_in_place_of_its_values(canvas, product):
    request_id = (await product.run(flow("req -> res"), {"name": "private"}))[0].request_id
    assert (await product.send("POST", f"/v1/runs/{request_id}/erase")).status == 200
    await canvas.open(replay=request_id)
    await canvas.node("req").click()
    await expect(canvas.details).to_contain_text("has been erased")
    await expect(canvas.details.get_by_label("Output", exact=True)).to_have_count(0)


async def test_markup_in_a_flow_and_its_data_stays_text(canvas, product):
    markup = "<b id=made>x</b><img id=made src=x>"
    settings = {"description": markup, "business_key": "{{ request.body.a }}"}
    labelled = decision("a", "eq", "b", label=markup, no_label=markup)
    definition = flow("req -> d", "d.no -> res", d=labelled, settings=settings)
    request_id = (await product.run(definition, {"a": markup}))[0].request_id
    await archived(product, request_id)
    places = [
        {},
        {"edit": "example"},
        {"page": "audit"},
        {"replay": markup},
        {"replay": request_id},
    ]
    for place in places:
        await canvas.open(**place)
        await canvas.shows(markup)
        await expect(canvas.page.locator("#made")).to_have_count(0)
    await canvas.node("d").click()
    await expect(canvas.details).to_contain_text(f"a was {markup}")
