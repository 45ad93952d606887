import asyncio
import json

import pytest

from tests.archive.runs import ORDER, archived, events, listed, order, start_unseen
from tests.flows import flow
from tests.servers.backend import Answer
from tests.servers.processes import tracewalk
from tests.waiting import until
from workflows.runs import TemporalUnavailable


def ids(rows):
    return [row["request_id"] for row in rows]


async def test_each_filter_finds_its_runs_and_their_events(stored, backend):
    backend.script("perks", Answer(status=500))
    await stored.publish(ORDER)
    plain = (await stored.call(order())).request_id
    await stored.publish(ORDER | {"description": "Second"})
    failed = (await stored.call(order(tier="premium", order="B'2 %"))).request_id
    await stored.publish(flow("req -> res"), "other")
    other = (await stored.call(name="other")).request_id
    for filters, expected in [
        ({}, [other, failed, plain]),
        ({"flow": "example"}, [failed, plain]),
        ({"flow": "example", "version": 1}, [plain]),
        ({"status": "failed"}, [failed]),
        ({"failed_node": "perks", "error_code": "http_500"}, [failed]),
        ({"branch": "d:no"}, [plain]),
        ({"branch": "d:yes", "status": "ok"}, []),
        ({"business_key": "B'2 %"}, [failed]),
        ({"business_key": "%"}, []),
        ({"flow": "", "until": "2000-01-01"}, []),
    ]:
        assert ids(await listed(stored, **filters)) == expected, filters
        assert ids(await events(stored, kind="run", **filters)) == expected, filters
    began = (await stored.trace(failed))["started_at"]
    assert ids(await listed(stored, since=began)) == [other, failed]
    assert ids(await listed(stored, until=began)) == [plain]


@pytest.mark.parametrize("filters", [{}, {"branch": "d:no"}], ids=["all", "by_branch"])
@pytest.mark.parametrize("path", ["/v1/runs", "/v1/audit/events"])
async def test_pages_hold_each_row_once_while_new_runs_arrive(stored, path, filters):
    await stored.publish(ORDER)
    await asyncio.gather(*(stored.call(order()) for _ in range(7)))
    await stored.services.recent.flush(60)
    name = path.rpartition("/")[2]
    whole, paged, cursor = (await stored.get(path, **filters))[name], [], ""
    while cursor is not None:
        page = await stored.get(path, limit=2, cursor=cursor, **filters)
        paged, cursor = paged + page[name], page["next_cursor"]
        await stored.call(order())
    assert ids(paged) == ids(whole)
    assert len(set(ids(whole)) - {None}) == 7


@pytest.mark.parametrize("can_read", [True, False], ids=["from_history", "as_seen"])
async def test_the_next_list_has_a_run_at_the_status_that_its_caller_saw(
    stored, backend, monkeypatch, can_read
):
    async def refuse(*_):
        raise TemporalUnavailable

    if not can_read:
        monkeypatch.setattr(stored.services.runs, "read", refuse)
    backend.hold("slow")
    backend.script("bad", Answer(status=500))
    await stored.start(flow("req -> slow -> res"))
    assert [run["status"] for run in await listed(stored)] == ["running"]
    await stored.publish(flow("req -> bad -> res"))
    await stored.call()
    newest, _ = await listed(stored)
    assert (newest["status"], newest["failed_node"]) == ("failed", "bad")


async def test_a_run_started_elsewhere_is_listed_until_and_after_it_is_archived(product, backend):
    release = backend.hold("slow")
    await product.publish(flow("req -> slow -> res"))
    request_id = await start_unseen(product.services)
    await until(lambda: listed(product, status="running"), "the sweep")
    release.set()

    async def has_ended():
        [run] = await listed(product)
        return run["status"] == "ok"

    await until(has_ended)
    assert await archived(product, request_id)


async def test_a_bad_filter_is_refused_by_name(stored):
    for name, value in [
        ("status", "fine"),
        ("branch", "d"),
        ("cursor", "nonsense"),
        ("flow", "a\0"),
        ("since", "0001-01-01T00:00:00+05:00"),
        ("since", "30"),
        ("until", "2026"),
        ("limit", "1001"),
        ("flwo", "example"),
    ]:
        for path in ("/v1/runs", "/v1/audit/events"):
            reply = await stored.send("GET", path, params={name: value})
            assert (reply.status, name in reply.json["detail"]) == (422, True), name


async def test_the_runs_command_prints_a_safe_table_or_json(product):
    await product.publish(ORDER)
    first = await product.call(order(order="\x1b[2J"))
    await product.call(order(tier="premium"))
    table = await tracewalk("runs", "--url", product.url, "--branch=d:no", "--since=1h")
    heading, row = table.stdout.splitlines()
    assert heading.startswith("REQUEST ID")
    assert row.split()[:4] == [first.request_id, "example", "v1", "ok"]
    assert row.endswith("\\x1b[2J")
    as_json = await tracewalk("runs", "--url", product.url, "--json", "--limit=1")
    assert json.loads(as_json.stdout) == await product.get("/v1/runs", limit=1)
