import json

import pytest

from api.archive.loading import load
from api.audit.parts import Part
from dagdefs.copies import Copies
from dagdefs.taint import CLEAN, MASKED, WHOLE, at
from tests.archive.runs import archived, events, listed, readings, sql
from tests.audit.exports import export, trusted, verified
from tests.flows import decision, flow, node, post, predicate, transform
from tests.servers.backend import Answer

CARD = "secret-4111"
KEY = {"Idempotency-Key": "k"}


def hiding(*sensitive, **settings):
    return {"sensitive": list(sensitive), **settings}


async def value(product, reply, node_id, field="output"):
    return (await product.get(f"/v1/runs/{reply.request_id}/nodes/{node_id}"))[field]


async def all_said(product, request_id):
    """In lower case, and without the result, which is its caller's own."""
    said = await readings(product, request_id)
    said[""] = json.loads(said[""]) | {"result": None, "response_headers": None}
    await archived(product, request_id)
    return str([said, await listed(product), await events(product), await export(product)]).lower()


async def test_a_value_is_masked_wherever_it_was_copied_or_used_but_its_caller_gets_it(
    stored, backend
):
    backend.script("pay", Answer({"note": f"Charged {CARD.upper()}.", "id": "ch-1"}))
    definition = flow(
        "req -> t -> log -> d",
        "d.no -> pay -> m -> res",
        "t -> m",
        t=transform({"loud": "{{ upper(request.body.card) }}", "all": "{{ request.body }}"}),
        log=node("util.log", message="Paying with {{ input.loud }}"),
        d=decision("loud", "eq", "{{ request.body.card }}", "input"),
        pay=post(
            args={"path": "/pay/{{ input.all.card }}", "body": {"c": "{{ input.loud }}", "n": 1}}
        ),
        res={"headers": {"X-Card": "{{ request.body.card }}"}},
        settings=hiding("request.body.card", business_key="for {{ request.body.card }}"),
    )
    await stored.publish(definition)
    reply = await stored.call(body := {"card": CARD, "shop": "north"}, headers=KEY)
    assert "secret" not in await all_said(stored, reply.request_id)
    assert await value(stored, reply, "m") == {
        "pay": {"note": MASKED, "id": "ch-1"},
        "t": {"loud": MASKED, "all": {"card": MASKED, "shop": "north"}},
    }
    assert (await value(stored, reply, "pay", "calls"))[0]["args"]["body"] == {"c": MASKED, "n": 1}
    assert verified(await export(stored), await trusted(stored)).decisions == {"masked": 1}

    again = await stored.call(body, headers=KEY)
    assert (again.body, again.headers["X-Card"]) == (reply.body, CARD)
    assert (await stored.get(f"/v1/runs/{reply.request_id}"))["result"]["t"]["all"] == body
    kept = await stored.services.database.read(lambda it: load(it, reply.request_id, Part, True))
    assert kept.latest.values()["t"][1]["loud"] == CARD.upper()
    await sql(stored.services, "UPDATE audit_events SET actor = 'another'")
    assert "secret" not in str(await stored.get(f"/v1/runs/{reply.request_id}")).lower()


async def test_a_run_in_flight_is_masked_in_its_trace_and_its_events(product, backend):
    release = backend.hold("a", json={"ssn": CARD})
    definition = flow(
        "req -> first -> a -> log -> res",
        first=node("util.log", message="{{ request.body }}"),
        log=node("util.log", message="{{ upper(nodes.a.ssn) }}"),
        settings=hiding("request.body", "nodes.a.ssn"),
    )
    request_id = await product.start(definition, "secret-body")
    await product.trace_when(request_id, lambda it: it.node("first").get("message") == MASKED)
    async with product.http.get(f"/v1/runs/{request_id}/events") as stream:
        release.set()
        told = (await stream.read()).decode()
    assert "event: change" in told
    assert "secret" not in told.lower()


@pytest.mark.parametrize(
    ("path", "shown"),
    [
        ("request.body.cards.pin", [{"pin": MASKED, "n": 1}, {"pin": MASKED, "n": 2}]),
        ("request.body.cards[0].pin", [{"pin": MASKED, "n": 1}, {"pin": MASKED, "n": 2}]),
        ("nodes.req.cards", MASKED),
        ("nodes.m.log.cards", MASKED),
    ],
)
async def test_a_path_covers_each_member_and_all_within_from_its_source_on(product, path, shown):
    definition = flow(
        "req -> log -> m -> d",
        log=node("util.log", message="Hello"),
        d=decision("log.cards.1.pin", "gt", 5, "input"),
        settings=hiding(path),
    )
    reply, trace = await product.run(
        definition, {"cards": [{"pin": 3, "n": 1}, {"pin": 7, "n": 2}]}
    )
    assert await value(product, reply, "req") == {"cards": shown}
    assert (trace.node("d")["evidence"]["found"], trace["branch_taken"]) == (MASKED, {"d": "yes"})
    assert trace.node("log")["message"] == "Hello"


async def test_a_guards_message_is_masked_where_it_is_caught_and_whole_for_the_caller(product):
    refuse = node("util.guard", operator="absent", message="Refused {{ upper(request.body.card) }}")
    definition = flow(
        "req -> g -> catch",
        "catch.error -> again -> res",
        g=refuse,
        catch=node("router.try"),
        again=refuse | {"message": "{{ input.message }}!"},
        settings=hiding("request.body.card"),
    )
    reply, trace = await product.run(definition, {"card": CARD})
    assert reply.json["detail"] == f"Refused {CARD.upper()}!"
    assert trace["error"]["message"] == MASKED
    assert "secret" not in await all_said(product, reply.request_id)


async def test_headers_queries_deps_fallbacks_and_deep_merges_carry_the_mask(product, backend):
    backend.script("a", Answer({"pin": 12}))
    backend.script("bad", Answer(status=500))
    made = {"h": '{{ upper(request.headers."X-Card") }}', "q": "{{ length(request.query.q) }}"}
    definition = flow(
        "req -> a ~use_result~> b",
        "req -> bad -> m -> d",
        "a -> m",
        a={"name": "account"},
        b=post(),
        bad={"fallback": [{"value": made}]},
        m={"strategy": "deep"},
        d=node(
            "decision",
            all=[
                predicate("X-Card", "present", data_source="request_header"),
                predicate("pin", "eq", 12, data_source="slot_result:account"),
            ],
        ),
        settings=hiding('request.headers."x-card"', "request.query", "nodes.a.pin"),
    )
    reply, trace = await product.run(definition, headers={"X-Card": CARD}, params={"q": "secret"})
    assert await value(product, reply, "m") == {"h": MASKED, "q": MASKED, "pin": MASKED}
    [sent] = await value(product, reply, "b", "calls")
    assert sent["args"] == {"method": "POST", "path": "/b", "body": {"account": {"pin": MASKED}}}
    assert [part["found"] for part in trace.node("d")["evidence"]["all"]] == [MASKED, MASKED]
    assert "secret" not in await all_said(product, reply.request_id)


async def test_a_decision_on_other_data_is_still_evaluated_again(product):
    definition = flow("req -> d", d=decision("x", "eq", MASKED), settings=hiding("request.body.y"))
    await product.run(definition, {"x": MASKED, "y": CARD})
    assert verified(await export(product), await trusted(product)).decisions == {None: 1}


@pytest.mark.parametrize("others", [0, 500])
def test_a_copy_is_known_by_its_value_and_a_short_one_only_under_its_key(others):
    copies = Copies()
    copies.learn({"card": CARD, "cvv": 123, "more": [f"{n:06}-x" for n in range(others)]}, WHOLE)
    assert copies.find([{"note": f"Paid by {CARD}.", "n": 123}]) == at(("note",))
    assert copies.find({"cvv": "123", "by": {CARD: 1}}) == at(("cvv",)) | at(("by",))
    assert copies.find({"cvv": 124, "note": CARD[:-1]}) == CLEAN
