"""Each request that an example's opening comment offers does what the comment says."""

import json
import re
from pathlib import Path

import pytest

from tests.servers.processes import Dev

FLOWS = Path(__file__).parents[1] / "examples/flows"

# For each request in turn: the status, part of the answer, and the outcomes that the comment names.
EXPECTED = {
    "card-payment": [(200, '"amount":20', {"charge": "ok"})],
    "order": [
        (201, '"parcels":["pc-', {"ship": "ok", "approval": "skipped/branch_not_taken"}),
        (422, "refused by the fraud check", {"honest": "error/guard_failed"}),
        (502, "1 of 2 items failed", {"pay": "ok", "ship": "error/http_422"}),
    ],
    "checkout": [
        (201, '"status":"paid"', {"payment": "ok", "refused": "skipped/branch_not_taken"}),
        (422, '"code":"http_402"', {"payment": "error/http_402", "outcome": "ok"}),
    ],
    "customer-360": [
        (200, '"perks":{"points":4200', {"perks": "ok", "offer": "skipped/branch_not_taken"}),
        (200, '"upgrade_to":"premium"', {"offer": "ok", "perks": "skipped/branch_not_taken"}),
        (200, '"crm":{"id":"c-9","tier":"standard"}', {"crm": "fallback/http_404"}),
    ],
    "product-page": [
        (200, '"delivery":{"in_stock":true,"days":2}', {"product": "ok", "page": "ok"}),
        (200, '"reviews":{"rating":null,"count":0}', {"reviews": "fallback/timeout"}),
        (206, '"title":"Gooseneck', {"delivery": "skipped/filtered"}),
    ],
    "shipping-quote": [
        (200, '"carrier":"post","price":4.3', {"air": "skipped/branch_not_taken"}),
        (200, '"carrier":"air"', {"air": "ok", "road": "cancelled/race_lost"}),
        (200, '"carrier":"road"', {"air": "error/http_422", "road": "ok"}),
        (422, "No carrier serves NZ.", {"not_served": "ok"}),
    ],
}


@pytest.fixture(scope="module")
async def dev(tmp_path_factory):
    async with Dev(tmp_path_factory.mktemp("examples")) as server:
        yield server


@pytest.mark.parametrize("path", sorted(FLOWS.iterdir()), ids=lambda path: path.stem)
async def test_an_example_does_what_it_says(dev, path):
    requests = re.findall(r"^# (\{.*\})  ", path.read_text(), re.MULTILINE)
    for request, (status, words, outcomes) in zip(requests, EXPECTED[path.stem], strict=True):
        reply = await dev.api.call(json.loads(request), path.stem)
        trace = await dev.api.trace(reply.request_id)
        assert (reply.status, {it: trace.outcome(it) for it in outcomes}) == (status, outcomes)
        assert words in reply.body.decode()


async def test_the_request_that_dev_suggests_gets_a_composite_answer(dev):
    path, body = re.search(rf"curl -i {dev.url}(\S+) -d '(.*)'", dev.output).groups()
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = await dev.api.send("POST", path, data=body, headers=as_curl_sends)
    assert list(reply.json) == ["crm", "orders", "perks"]
