"""Publishing, finding, rolling back and retiring flows, on both databases."""

import asyncio
import codecs
from urllib.parse import quote

import pytest

from dagdefs import limits
from tests.api.replies import ECHO, answering, problem
from tests.flows import flow
from tests.servers.product import running_product

FLOW = "/v1/flows/example"
ECHO_AS_YAML = """\
# Says it back. Grüße!
nodes:
  - {id: req, type: request}
  - {id: res, type: response}
connections:
  - {from: req, to: res}
"""


async def put(product, definition, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return await product.send("PUT", FLOW, json=definition, headers=headers)


async def test_only_a_change_makes_a_new_version(stored):
    first = await put(stored, ECHO)
    same = await stored.send("PUT", FLOW, data=ECHO_AS_YAML)
    changed = await put(stored, answering("new"))
    told = [(it.status, it.json["version"], it.headers["ETag"]) for it in (first, same, changed)]
    assert told == [(201, 1, '"1"'), (200, 1, '"1"'), (201, 2, '"2"')]


async def test_an_old_version_stays_as_it_was_published(stored):
    await stored.send("PUT", FLOW, data=ECHO_AS_YAML)
    await put(stored, answering(10**40 + 1))
    old, current = await stored.get(f"{FLOW}/versions/1"), await stored.get(FLOW)
    assert (old["source"], old["definition"]) == (ECHO_AS_YAML, {"name": "example", **ECHO})
    assert (current["version"], current["definition"]["nodes"][1]["body"]) == (2, 10**40 + 1)
    versions = (await stored.get(f"{FLOW}/versions"))["versions"]
    assert [it["version"] for it in versions] == [2, 1]
    assert all(it["published_at"].endswith("Z") for it in versions)


async def test_a_bom_and_crlf_change_nothing(product):
    await put(product, ECHO)
    saved_on_windows = codecs.BOM_UTF8 + ECHO_AS_YAML.replace("\n", "\r\n").encode()
    assert (await product.send("PUT", FLOW, data=saved_on_windows)).status == 200


async def test_a_refusal_lists_every_problem_by_line_and_stores_nothing(stored):
    source = ECHO_AS_YAML.replace("response", "reply") + "  - {from: req, to: ghost}\n"
    reply = await stored.send("PUT", FLOW, data=source)
    assert problem(reply) == (422, "invalid_definition")
    found = {(it["code"], it["line"]) for it in reply.json["problems"]}
    assert found == {("unknown_node_type", 4), ("unknown_node", 7)}
    assert await stored.get("/v1/flows", retired="true") == {"flows": []}


@pytest.mark.parametrize(
    "source", [b"", b"[]", b"{", b"\xff\x00", ECHO_AS_YAML.encode("utf-16"), b'{"a": "\\ud800"}']
)
async def test_a_file_that_is_no_flow_is_refused(product, source):
    assert problem(await product.send("PUT", FLOW, data=source)) == (422, "invalid_definition")


async def test_a_name_in_the_file_must_be_the_urls(product):
    reply = await put(product, {"name": "other", **ECHO})
    assert problem(reply) == (422, "invalid_definition")
    assert "`other`" in reply.json["detail"]


@pytest.mark.parametrize("name", ["two words", "-dash", "nul\0", "line\n", "x" * 101])
async def test_a_bad_name_is_refused(product, name):
    reply = await product.send("PUT", f"/v1/flows/{quote(name)}", json=ECHO)
    assert problem(reply) == (422, "invalid_input")


async def test_a_flow_may_be_named_and_described_in_any_script(stored):
    await stored.publish(answering("ok") | {"description": "Grüße\0!"}, "注文-größe")
    [listed] = (await stored.get("/v1/flows"))["flows"]
    assert (listed["name"], listed["description"]) == ("注文-größe", "Grüße!")
    reply = await stored.call(name="注文-größe")
    assert (await stored.trace(reply.request_id))["flow"] == "注文-größe"


async def test_a_file_past_the_limit_is_refused(product):
    async def chunks():
        yield b"#" * (limits.DEFINITION_BYTES + 1)

    assert problem(await product.send("PUT", FLOW, data=chunks())) == (413, "too_large")


async def test_a_flow_without_a_response_is_published_with_a_warning(product):
    published = await product.publish(flow("req -> a"))
    assert [warning["code"] for warning in published["warnings"]] == ["no_response"]


async def test_an_edit_of_a_version_that_has_been_replaced_is_refused(stored):
    for tag in ("*", '"0"'):
        absent = await put(stored, ECHO, if_match=tag)
        assert (absent.status, absent.json["detail"][:16]) == (412, "No flow is named")
    assert await stored.get("/v1/flows", retired="true") == {"flows": []}
    assert (await put(stored, answering(1), if_none_match="*")).status == 201
    assert problem(await put(stored, answering(2), if_none_match="*")) == (412, "version_conflict")
    assert (await put(stored, answering(2), if_none_match='"7", "1"')).status == 412
    assert (await put(stored, answering(2), if_match='"1"')).status == 201
    assert problem(await put(stored, answering(3), if_match='"1"')) == (412, "version_conflict")
    assert (await stored.call()).json == 2


async def test_concurrent_publishes_each_get_a_version_of_their_own(stored):
    replies = await asyncio.gather(*(put(stored, answering(n)) for n in range(12)))
    assert sorted(reply.json["version"] for reply in replies) == list(range(1, 13))
    for n, reply in enumerate(replies):
        version = await stored.get(f"{FLOW}/versions/{reply.json['version']}")
        assert version["definition"]["nodes"][1]["body"] == n


async def test_concurrent_publishes_of_one_file_make_one_version(stored):
    replies = await asyncio.gather(*(put(stored, ECHO) for _ in range(12)))
    assert sorted(reply.status for reply in replies) == [200] * 11 + [201]


async def test_of_concurrent_edits_of_one_version_only_one_is_taken(stored):
    await put(stored, ECHO)
    replies = await asyncio.gather(*(put(stored, answering(n), if_match='"1"') for n in range(12)))
    assert sorted(reply.status for reply in replies) == [201] + [412] * 11


async def test_a_rollback_changes_what_new_runs_use_and_reuses_no_number(stored):
    for n in (1, 2, 3):
        await put(stored, answering(n))
    back = (await stored.send("POST", f"{FLOW}/rollback")).json
    assert (back["version"], back["latest_version"], (await stored.call()).json) == (2, 3, 2)
    await stored.send("POST", f"{FLOW}/rollback", json={"version": 1})
    assert (await stored.call()).json == 1
    assert (await put(stored, answering(4))).json["version"] == 4


async def test_a_rollback_needs_a_version_to_go_to(stored):
    await put(stored, ECHO)

    async def roll_back(**options):
        return problem(await stored.send("POST", f"{FLOW}/rollback", **options))

    assert await roll_back() == (409, "no_earlier_version")
    assert await roll_back(json={"version": 2}) == (404, "not_found")
    assert await roll_back(json={"version": 0}) == (422, "invalid_input")
    broken = {"data": "{", "headers": {"Content-Type": "application/json"}}
    assert await roll_back(**broken) == (400, "invalid_json")


async def test_a_rollback_that_is_not_labelled_as_json_says_so(product):
    as_curl_sends = {"Content-Type": "application/x-www-form-urlencoded"}
    options = {"data": '{"version": 1}', "headers": as_curl_sends}
    reply = await product.send("POST", f"{FLOW}/rollback", **options)
    assert problem(reply) == (415, "unsupported_media_type")


async def test_a_retired_flow_starts_nothing_but_keeps_its_past(stored):
    past, _ = await stored.run(ECHO)
    assert (await stored.send("DELETE", FLOW)).json["retired"] is True
    assert problem(await stored.call()) == (404, "not_found")
    assert problem(await stored.send("POST", f"{FLOW}/versions/1/runs")) == (404, "not_found")
    assert await stored.get("/v1/flows") == {"flows": []}
    assert len((await stored.get("/v1/flows", retired="true"))["flows"]) == 1
    assert (await stored.trace(past.request_id))["status"] == "ok"
    assert (await put(stored, ECHO)).status == 201
    assert (await stored.call()).status == 200


async def test_what_was_never_published_is_not_found(stored):
    await stored.publish(ECHO)
    for request in [
        "GET /v1/flows/ghost",
        "DELETE /v1/flows/ghost",
        "GET /v1/flows/ghost/versions",
        "POST /v1/flows/ghost/rollback",
        "POST /v1/flows/ghost/runs",
        f"GET {FLOW}/versions/2",
        f"POST {FLOW}/versions/2/runs",
    ]:
        assert problem(await stored.send(*request.split())) == (404, "not_found"), request


async def test_a_second_server_on_the_database_sees_a_publish_at_once(
    stored, temporal_address, tmp_path, adapters, database_url
):
    async with running_product(
        temporal_address, tmp_path, adapters, database_url=database_url
    ) as second:
        for n in (1, 2):
            await put(stored, answering(n))
            assert (await second.call()).json == n
