"""Two runs that differ only in a sensitive value must look alike to an author's back-test."""

import pytest

from api.trials.reports import Tally
from tests.flows import decision, flow, node, predicate
from tests.trials.trying import archived, judged

SECRET = {"sensitive": ["request.body.score"]}
SCORES = [{"amount": 70, "score": it} for it in (300, 800)]
ON_SCORE = decision("score", "gt", 500)


def told(draft, run, may_use_sensitive=False):
    tally = Tally(1)
    tally.add("run", judged(draft, run, may_use_sensitive))
    return [(it.verdict, it.doubt, it.message) for it in tally.report().findings]


def behind_a_limit(*paths, **nodes):
    def of(limit):
        gate = decision("amount", "gt", limit)
        return flow("req -> d.no -> res", *paths, d=gate, settings=SECRET, **nodes)

    return of


@pytest.mark.parametrize(
    "version",
    [
        behind_a_limit("d.yes -> f -> res2", f=ON_SCORE | {"type": "router.filter"}),
        behind_a_limit("d.yes -> m -> s.yes -> call", "s.no -> res2", s=ON_SCORE),
        behind_a_limit("d.yes -> g -> res2", g=node("util.guard", **predicate("score", "gt", 500))),
        behind_a_limit("d.yes -> res2", res2={"body": "{{ input.score > `500` && input }}"}),
    ],
)
def test_nothing_is_told_of_a_branch_that_is_newly_reached(version):
    low, high = (archived(version(100), request={"body": it}) for it in SCORES)
    turn = [("changed", None, "`d` takes yes, not no")]
    assert told(version(50), low) == told(version(50), high) == turn


def test_a_guard_that_newly_fails_is_told():
    def version(most):
        guard = node("util.guard", **predicate("amount", "lt", most))
        return flow("req -> g -> res", g=guard, settings=SECRET)

    run = archived(version(100), request={"body": SCORES[0]})
    assert told(version(50), run) == [("changed", None, "`g` fails, and passed before")]


def test_a_changed_predicate_below_the_turn_does_not_show_how_it_was_reached():
    def version(limit):
        inner = node("router.filter", **predicate("amount", "gt", limit))
        return behind_a_limit("d.yes -> m -> s.yes -> f", s=ON_SCORE, f=inner)(limit)

    low, high = (archived(version(100), request={"body": it}) for it in SCORES)
    assert told(version(50), low) == told(version(50), high)


def test_a_fallback_that_is_newly_reached_is_not_compared_with_a_sensitive_result():
    def version(ms):
        crm = {"timeout_ms": ms, "fallback": [{"value": {"tier": "basic"}}]}
        return flow("req -> crm -> res", crm=crm, settings={"sensitive": ["nodes.crm.tier"]})

    basic, gold = (
        archived(version(1000), mocks={"crm": {"result": {"tier": it}, "after_ms": 80}})
        for it in ("basic", "gold")
    )
    assert told(version(100), basic) == told(version(100), gold) == []
    assert told(version(50), basic, True) != told(version(50), gold, True)
    assert told(version(50), basic) == told(version(50), gold)
    assert [doubt for _, doubt, _ in told(version(50), gold)] == ["masked"]


def test_the_timing_of_a_race_cannot_be_changed():
    def version(ms):
        pause, race = node("util.delay", ms=ms), node("router.race")
        return flow("req -> a -> r", "req -> b -> r -> res", a=pause, r=race, settings=SECRET)

    run = archived(version(10), request={"body": SCORES[0]}, mocks={"b": {"result": 1}})
    assert told(version(10), run) == []
    assert [doubt for _, doubt, _ in told(version(20), run)] == ["masked"]


def test_an_output_schema_cannot_ask_either():
    def version(most):
        schema = {"output_schema": {"properties": {"score": {"maximum": most}}}}
        return flow("req -> res", settings=SECRET | schema)

    low, high = (archived(version(400), request={"body": it}) for it in SCORES)
    for draft in (version(400), version(500)):
        assert told(draft, low, True) != told(draft, high, True)
        assert told(draft, low) == told(draft, high)
