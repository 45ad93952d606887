"""Setting schedules, and keeping Temporal's copies true to them."""

import json
from datetime import datetime
from unittest.mock import patch

from temporalio.service import RPCError

from api.schedules import clock
from tests.api.replies import ECHO, problem
from tests.archive.runs import events
from tests.flows import flow, node
from tests.schedules.setting import PATH, RARELY, do, firings, in_temporal, put, schedule
from tests.servers.guarded import guarded_product
from tests.servers.product import running_product
from tests.waiting import until
from workflows.runs import TemporalUnavailable


async def temporal_times(product):
    return (await in_temporal(product).describe()).info.next_action_times[:5]


def times(shown):
    return [datetime.fromisoformat(it) for it in shown["next_times"]]


async def is_gone(product):
    try:
        await in_temporal(product).describe()
    except RPCError:
        return True
    return False


async def test_each_change_reaches_temporal_and_the_audit_log_but_the_body_does_not(stored):
    await stored.publish(ECHO)
    body = {"z": 2**70, "name": "Ada Quill"}
    assert [(await put(stored, body=body)).status for _ in range(2)] == [201, 200]
    shown = await schedule(stored, body=body, cron=" 30  6 1 1 * ", time_zone="Europe/Berlin")
    assert (shown["cron"], list(shown["body"].items())) == ("30 6 1 1 *", list(body.items()))
    assert f"{times(shown)[0]:%m-%d %H:%M}" == "01-01 05:30"
    assert await temporal_times(stored) == times(shown)

    assert (await do(stored, "pause"))["next_times"] == []
    assert (await schedule(stored))["paused"]
    assert (await in_temporal(stored).describe()).schedule.state.paused
    await do(stored, "unpause")
    await do(stored, "trigger")
    assert (await stored.send("DELETE", PATH)).status == 204
    await until(lambda: is_gone(stored))
    assert await stored.get("/v1/schedules") == {"schedules": []}

    log = [it for it in await events(stored) if "schedule" in it["kind"]][::-1]
    kinds = [it["kind"].removesuffix("_schedule") for it in log]
    assert kinds == ["set", "set", "pause", "set", "unpause", "trigger", "delete"]
    assert [it["detail"]["body_changed"] for it in log[:2]] == [True, False]
    assert "Ada" not in json.dumps(log)


async def test_a_bad_schedule_is_refused_with_its_cause(product):
    await product.publish(ECHO | {"input_schema": {"type": ["object", "null"]}})
    faults = {
        "cron": ("0 25 * * *", "bad hour"),
        "time_zone": ("../etc/passwd", "IANA"),
        "overlap": ("sometimes", "'queue'"),
        "catch_up_ms": (5, "10000"),
        "body": ([], "does not fit"),
    }
    for field, (value, complaint) in faults.items():
        reply = await put(product, **{field: value})
        assert (problem(reply), complaint in reply.json["detail"]) == ((422, "invalid_input"), True)
    for odd in (float("nan"), "\ud800", "x" * 70_000):
        assert problem(await put(product, body={"a": odd})) == (422, "invalid_input")
    assert problem(await put(product, flow="other")) == (404, "not_found")
    assert problem(await product.send("GET", PATH)) == (404, "not_found")
    await schedule(product)
    settings, only_new = {"flow": "example", "cron": RARELY}, {"If-None-Match": "*"}
    again = await product.send("PUT", PATH, json=settings, headers=only_new)
    assert problem(again) == (412, "schedule_exists")


async def test_changes_made_during_an_outage_reach_temporal_afterwards(product):
    await product.publish(ECHO)
    with patch.object(clock, "apply", side_effect=TemporalUnavailable):
        shown = await schedule(product)
        assert (shown["problem"]["code"], await is_gone(product)) == ("not_applied", True)
    await clock.apply_changes(product.services)
    assert await temporal_times(product) == times(shown)
    assert "problem" not in await product.get(PATH)

    with patch.object(clock, "withdraw", side_effect=TemporalUnavailable):
        assert (await product.send("DELETE", PATH)).status == 204
    await in_temporal(product).trigger()
    await until(lambda: is_gone(product), "the copy to withdraw itself")


async def test_a_lost_copy_is_restored_and_a_pause_made_in_temporal_is_kept(product):
    await product.publish(ECHO)
    shown = await schedule(product)
    await in_temporal(product).delete()
    await until(lambda: is_gone(product))
    await clock.check_all(product.services)
    assert await temporal_times(product) == times(shown)
    await in_temporal(product).pause()
    await clock.check_all(product.services)
    assert (await product.get(PATH))["paused"]
    assert [it["actor"] for it in await events(product, kind="pause_schedule")] == [None]


async def test_two_deployments_in_one_namespace_can_use_one_name(
    product, temporal_address, tmp_path, adapters
):
    async with running_product(temporal_address, tmp_path / "other", adapters) as other:
        for each in (product, other):
            await each.publish(ECHO)
            await schedule(each)
        await in_temporal(other).trigger()
        await until(lambda: firings(other))
        await other.send("DELETE", PATH)
    assert (await firings(product), await is_gone(product)) == ([], False)


async def test_only_authors_see_the_body_for_a_flow_with_sensitive_values(
    temporal_address, tmp_path, adapters
):
    async with guarded_product(temporal_address, tmp_path, adapters) as guarded:
        author, operator = [await guarded.caller(it, it) for it in ("author", "operator")]
        await author.publish(ECHO)
        await schedule(author, body={"card": "Quill"})
        assert (await operator.get(PATH))["body"] == {"card": "Quill"}
        await author.publish(ECHO | {"sensitive": ["request.body.card"]})
        seen = [await operator.get("/v1/schedules"), await do(operator, "pause")]
        assert ("Quill" in json.dumps(seen), seen[1]["body_withheld"]) == (False, True)
        assert (await author.get(PATH))["body"] == {"card": "Quill"}

        await author.publish(ECHO | {"sensitive": ["request.body.card"]}, "inner")
        await author.publish(flow("req -> sub -> res", sub=node("flow.call", flow="inner")))
        assert (await operator.get(PATH)).get("body_withheld")


async def test_the_commands_set_trigger_show_and_delete_a_schedule(product, client):
    async def printed(*arguments):
        done = await client("schedules", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    await product.publish(ECHO)
    flags = ("--flow", "example", "--cron", "30 6 1 1 *", "--time-zone", "Europe/Berlin")
    assert "-01-01 06:30:00 CET" in await printed("set", "nightly", '{"id": 7}', *flags)
    request_id = (await printed("trigger", "nightly")).strip()
    await product.ended(request_id)
    assert (await product.get(f"/v1/runs/{request_id}"))["result"] == {"id": 7}
    assert request_id in await printed("show", "nightly")
    assert "while it is paused" in await printed("pause", "nightly")
    await product.send("POST", "/v1/flows/example/pause")
    assert (await printed("list")).split()[-3:] == ["paused", "ok", "flow_paused"]
    refused = await client("schedules", "trigger", "nightly")
    assert (refused.returncode, "flow_paused" in refused.stderr) == (1, True)
    assert await printed("delete", "nightly") == "nightly: deleted\n"
