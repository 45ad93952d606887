import asyncio

import pytest

from api.trials import past_runs
from api.trials.cases import read_suite
from api.trials.checking import check_case
from tests.api.conftest import database_url, stored
from tests.api.replies import problem
from tests.archive.runs import events
from tests.flows import decision, flow, node, other, post
from tests.servers.backend import Answer
from tests.servers.guarded import guarded_product
from tests.trials.trying import (
    archive_has,
    backtest,
    findings,
    idle,
    linked,
    recorded,
    reports,
    saved_case,
)

__all__ = ["database_url", "stored"]

LATER = {"Prefer": "respond-async"}


def limit(amount, **fields):
    return flow(
        "req -> crm -> d.yes -> res",
        "d.no -> charge -> res2",
        **{"d": decision("amount", "gt", amount), "res": {"status": 402}, "charge": post()}
        | fields,
    )


async def verdicts(client, draft):
    return list(findings(await backtest(client, idle(draft))))


async def passes_as_a_case(client, request_id, definition, **flows):
    text = await saved_case(client, request_id)
    assert "#" not in text, text
    return check_case(linked(definition, **flows), read_suite(text.encode()), 0).faults == []


async def test_a_changed_threshold_finds_exactly_the_runs_between(stored, backend, monkeypatch):
    amounts = [10, 50, 50.5, 99, 100, 101, 150, 500]
    ids = await recorded(stored, limit(100), *({"amount": it} for it in amounts))
    await recorded(stored, limit(100), {"amount": 70}, name="another")
    of = dict(zip(amounts, ids, strict=True))
    calls, logged = len(backend.arrivals), len(await events(stored))

    monkeypatch.setattr(past_runs, "_BATCH_RUNS", 3)
    *progress, lower = await reports(stored, limit(50))
    assert [it["same"] + it["changed"] for it in progress] == [0, 3, 6]
    assert findings(lower) == {"`d` takes yes, not no": {of[50.5], of[99], of[100]}}
    assert [lower[it] for it in ("total", "same", "changed", "unknown")] == [8, 5, 3, 0]

    higher = await backtest(stored, limit(150))
    doubt = "`d` takes no, not yes, and then `charge` makes a call that was never recorded"
    assert findings(higher) == {doubt: {of[101], of[150]}}
    assert [higher[it] for it in ("same", "changed", "unknown")] == [6, 0, 2]

    assert await backtest(stored, idle(limit(50))) == lower
    assert (await backtest(stored, limit(100)))["same"] == 8
    assert findings(await backtest(stored, limit(50), limit=4)) == {
        "`d` takes yes, not no": {of[100]}
    }
    middle = (await stored.trace(of[100]))["started_at"]
    filters = [{"version": 2}, {"status": "failed"}, {"since": middle}, {"until": middle}]
    assert [(await backtest(stored, limit(50), **it))["total"] for it in filters] == [0, 0, 4, 4]
    assert (len(backend.arrivals), len(await events(stored))) == (calls, logged)


async def test_each_kind_of_edit_is_a_change_a_doubt_or_neither(product):
    [request_id] = await recorded(product, limit(100), {"amount": 1}, headers={"X-Tier": "gold"})
    by_header = decision("x-tier", "eq", "gold", data_source="request_header")
    renamed = flow("req -> who -> charge -> res2", who={"args": {"path": "/crm"}}, charge=post())
    drafts = [
        (renamed, None),
        (limit(100, res={"body": '{{ request.headers."x-tier" }}'}), None),
        (limit(100, d=by_header), "`d` reads the header `x-tier`, which the run did not keep"),
        (limit(100, charge=post(args={"body": 1})), "`charge` makes its call with other arguments"),
        (limit(100, res2={"body": 1}), "the answer differs"),
        (limit(100, res2={"status": 201}), "the run ends ok with 201, not ok with 200"),
        (flow("req -> charge -> res2", charge=post()), "`crm` no longer calls Backend"),
        (limit(100) | {"input_schema": {"required": ["x"]}}, "`input_schema` refuses the request"),
    ]
    for draft, verdict in drafts:
        assert await verdicts(product, draft) == ([verdict] if verdict else [])

    await product.send("POST", f"/v1/runs/{request_id}/erase", json={})
    assert await verdicts(product, limit(100)) == ["the run's data has been erased"]
    assert problem(await product.send("GET", f"/v1/runs/{request_id}/case")) == (410, "erased")


async def test_a_timeout_is_held_against_all_the_time_that_a_run_took(product):
    [request_id] = await recorded(product, limit(100), {"amount": 1})
    nodes = (await product.trace(request_id))["nodes"]
    in_calls = sum(it["duration_ms"] for node in nodes for it in node.get("attempts", ()))
    assert await verdicts(product, limit(100) | {"timeout_ms": 600_000}) == []
    assert await verdicts(product, limit(100) | {"timeout_ms": in_calls + 1}) == [
        "the run ends timed_out with timeout, not ok with 200"
    ]


async def test_failures_are_replayed_attempt_by_attempt(product, backend):
    def trying(attempts=2, **fields):
        retry = {"attempts": attempts, "backoff_ms": 0}
        return flow("req -> a -> b -> res", a={"retry": retry}, b={"timeout_ms": 100} | fields)

    backend.script("a", Answer(status=503), Answer())
    backend.hold("b")
    [request_id] = await recorded(product, trying(), None)
    was = "not failed with timeout at `b`"
    drafts = [
        (trying(5), None),
        (trying(1), f"the run ends failed with http_503 at `a`, {was}"),
        (trying(fallback=[{"value": 1}]), f"the run ends ok with 200, {was}"),
        (trying(retry={"attempts": 2}), "`b` makes an attempt that was never recorded"),
        (trying(timeout_ms=5000), "`b` waits for a result that was never recorded"),
    ]
    for draft, verdict in drafts:
        assert await verdicts(product, draft) == ([verdict] if verdict else [])
    assert await passes_as_a_case(product, request_id, trying())


async def test_the_loser_of_a_race_has_no_result_to_give(product, backend):
    backend.hold("slow")
    racing = flow("req -> slow -> first", "req -> quick -> first -> res", first=node("router.race"))
    [request_id] = await recorded(product, racing, None)
    assert await verdicts(product, racing) == []
    waiting = flow("req -> slow -> m", "req -> quick -> m -> res")
    assert await verdicts(product, waiting) == ["`slow` waits for a result that was never recorded"]
    assert await passes_as_a_case(product, request_id, racing)


async def test_a_resumed_run_has_the_results_that_it_reused(product, backend):
    backend.script("crm", Answer(status=500))
    backend.script("charge", Answer(status=401), Answer())
    crm = {"fallback": [other("/cache")]}
    [failed] = await recorded(product, limit(100, crm=crm), {"amount": 70})
    resumed = (await product.send("POST", f"/v1/runs/{failed}/resume", json={})).json["request_id"]
    await archive_has(product, resumed)
    assert (await backtest(product, idle(limit(100, crm=crm))))["same"] == 2
    assert findings(await backtest(product, limit(50, crm=crm))) == {
        "`d` takes yes, not no": {failed, resumed}
    }
    hasty = limit(100, crm=crm | {"timeout_ms": 50_000})
    assert findings(await backtest(product, hasty)) == {
        "`crm` has changed, and an earlier run made its call": {resumed}
    }
    assert await passes_as_a_case(product, resumed, limit(100, crm=crm))


async def test_sub_flows_items_signals_and_compensations_are_replayed(product, backend):
    def order(undo="/refund", items="{{ request.body.lines }}", wait_ms=60_000):
        return flow(
            "req -> charge -> check -> ask.approved -> ship -> res",
            charge=post(compensate=other(undo, method="DELETE")),
            check=node("flow.call", flow="inner", input="{{ request.body }}"),
            ask=node("wait.signal", approval=True, timeout_ms=wait_ms),
            ship=node("flow.foreach", items=items, call=other("/{{ item }}"), concurrency=1),
        )

    def inner(amount):
        return flow("req -> score -> d.no -> res", d=decision("amount", "gt", amount))

    async def ordered(*lines):
        request_id = await product.start(order(), {"amount": 70, "lines": lines})
        await product.trace_when(request_id, lambda it: it.outcome("ask") == "running")
        return request_id

    await product.publish(inner(100), "inner")
    backend.script("lost", Answer(status=404))
    shipped, undone, rejected, cancelled = await asyncio.gather(
        ordered("a", "b"), ordered("a", "lost"), ordered(), ordered()
    )
    assert problem(await product.send("GET", f"/v1/runs/{shipped}/case")) == (409, "run_open")
    for request_id in (shipped, undone, rejected):
        verdict = {"approved": request_id != rejected}
        await product.send("POST", f"/v1/runs/{request_id}/signals/ask", json=verdict)
    await product.send("POST", f"/v1/runs/{cancelled}/cancel")
    await archive_has(product, shipped, undone, rejected, cancelled)
    for request_id in (shipped, undone, rejected, cancelled):
        assert await passes_as_a_case(product, request_id, order(), inner=inner(100))

    async def found(draft):
        by_message = findings(await backtest(product, idle(draft)))
        assert by_message.pop("the run was cancelled") == {cancelled}
        return by_message

    assert await found(order()) == {}
    other_arguments = "makes its call with other arguments"
    assert await found(order(undo="/void")) == {
        f"`charge:undo` {other_arguments}": {undone, rejected}
    }
    assert await found(order(items=["a", "b"])) == {f"`ship` {other_arguments}": {undone}}
    turn, doubt = "`ask` takes timeout, not", "`charge:undo` makes a call that was never recorded"
    assert await found(order(wait_ms=1)) == {
        f"{turn} approved, and then {doubt}": {shipped},
        f"{turn} approved": {undone},
        f"{turn} rejected": {rejected},
    }
    await product.publish(inner(50), "inner")
    turns = await found(order())
    assert all(message.startswith("`check/d` takes yes, not no") for message in turns)
    assert set().union(*turns.values()) == {shipped, undone, rejected}


async def test_a_wait_that_timed_out_says_nothing_of_a_longer_one(product):
    def waiting(ms):
        return flow("req -> ask.timeout -> res", ask=node("wait.signal", timeout_ms=ms))

    await recorded(product, waiting(20), None)
    assert await verdicts(product, waiting(20)) == await verdicts(product, waiting(5)) == []
    assert await verdicts(product, waiting(60_000)) == [
        "`ask` waits for a signal that may have come"
    ]
    ask, pause = node("wait.signal", timeout_ms=20), node("util.delay", ms=60_000)
    later = flow("req -> pause -> ask.timeout -> res", ask=ask, pause=pause)
    assert await verdicts(product, later) == ["`ask` waits for a signal that may have come"]


async def test_a_signal_that_came_early_may_be_too_late_for_an_earlier_wait(product, backend):
    def waiting(*more, ms=1):
        ask = node("wait.signal", timeout_ms=ms)
        return flow("req -> a", *more, "ask -> res", ask=ask)

    release = backend.hold("a")
    request_id = await product.start(waiting("a -> ask"), None)
    await backend.receives("a")
    await product.send("POST", f"/v1/runs/{request_id}/signals/ask", json=1)
    release.set()
    await archive_has(product, request_id)
    assert await verdicts(product, waiting("a -> ask")) == []
    assert await verdicts(product, waiting("req -> ask", ms=60_000)) == []
    assert await verdicts(product, waiting("req -> ask")) == [
        "`ask` may end before its signal came"
    ]


@pytest.fixture
async def guarded(temporal_address, tmp_path, adapters):
    async with guarded_product(temporal_address, tmp_path, adapters) as product:
        yield product


async def test_an_author_learns_nothing_of_a_sensitive_value(guarded):
    def paying(amount=100, **fields):
        charge = post(args={"body": "{{ request.body.card }}"})
        return limit(amount, **{"charge": charge} | fields) | {"sensitive": ["request.body.card"]}

    cards = ["4000111122223333", "5000111122223333"]
    ids = await recorded(guarded.admin, paying(), *({"amount": 70, "card": it} for it in cards))
    author, operator = [await guarded.caller(role, role) for role in ("author", "operator")]
    assert (await backtest(author, paying()))["same"] == 2
    assert findings(await backtest(author, paying(50))) == {"`d` takes yes, not no": set(ids)}

    by_card = "{{ starts_with(request.body.card, '4') && `99` || `0` }}"
    questions = [
        paying(d=decision("card", "eq", cards[0])),
        paying(
            d=decision(
                "amount",
                "lt",
                by_card,
            )
        ),
        paying(charge=post(args={"body": cards[0]})),
        paying() | {"input_schema": {"properties": {"card": {"pattern": "^4"}}}},
    ]
    for draft in questions:
        [finding] = (await backtest(author, draft))["findings"]
        assert (finding["doubt"], finding["count"], finding.get("change")) == ("masked", 2, None)
        assert (await backtest(operator, draft))["same"] == 1

    telling = paying(res2={"body": "{{ request.body.card }}"}) | {"sensitive": []}
    report = await backtest(operator, telling)
    assert report["changed"] == 2
    case = await saved_case(operator, ids[0])
    assert "1111222" not in f"{report}{case}"
    assert "# Each [masked] stands for a sensitive value" in case


async def test_what_a_sub_flow_masks_is_not_told_by_its_caller(guarded, backend):
    backend.script("crm", Answer({"ssn": "078-05-1120"}))
    await guarded.admin.publish(flow("req -> crm -> res") | {"sensitive": ["nodes.crm.ssn"]}, "who")

    def looping(**response):
        each = node("flow.foreach", items=[1, 2], flow="who")
        tell = node("flow.foreach", call=other("/tell", method="PUT", body="{{ item }}"))
        return flow("req -> each -> tell -> res", each=each, tell=tell, res=response)

    [request_id] = await recorded(guarded.admin, looping(), None)
    author, telling = await guarded.caller("author", "author"), looping(body="{{ nodes.each }}")
    assert (await backtest(author, looping()))["same"] == 1
    assert [it["doubt"] for it in (await backtest(author, telling))["findings"]] == ["masked"]
    report, case = await backtest(guarded.admin, telling), await saved_case(author, request_id)
    assert report["changed"] == 1
    assert "each[1]/crm" in case
    assert "05-1120" not in f"{report}{case}"
