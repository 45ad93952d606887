import pytest

from tests.dagdefs.driving import drive, fails, gives, through
from tests.flows import decision, flow, node, post, predicate, transform

RACE, TRY, ALL = node("router.race"), node("router.try"), node("router.all")
IN_STOCK = node("router.filter", **predicate("left", "gt", 0))
BY_WEIGHT = node(
    "router.switch",
    field_path="kg",
    cases=[
        {"port": "freight", "operator": "gte", "value": 30},
        {"port": "parcel", "operator": "gte", "value": 2},
    ],
)


def test_a_filter_passes_its_input_or_drops_all_below_it():
    assert through(IN_STOCK, {"left": 1}).body == {"left": 1}
    run = drive(flow("req -> f -> a -> res", f=IN_STOCK), {"left": 0})
    assert (run.ending.status, run.ending.answer) == ("ok", None)
    assert (run.status("res"), run.outcomes["res"].caused_by) == ("skipped: filtered", "f")


@pytest.mark.parametrize(("kg", "port"), [(50, "freight"), (5, "parcel"), (1, "default")])
def test_only_a_switch_s_first_match_fires(kg, port):
    paths = [f"s.{name} -> {name} -> res" for name in ("freight", "parcel", "default")]
    run = drive(flow("req -> s", *paths, s=BY_WEIGHT), {"kg": kg})
    assert (run.called, run.outcomes["s"].port, run.body) == ({port}, port, port)


def test_a_switch_that_cannot_compare_fails_with_its_evidence():
    outcome = drive(flow("req -> s", s=BY_WEIGHT), {"kg": "heavy"}).outcomes["s"]
    assert (outcome.reason, outcome.evidence["found"]) == ("not_comparable", "heavy")


def test_a_switch_with_only_a_default_still_records_its_port():
    switch = node("router.switch", cases=[{"port": "default", "operator": "absent"}])
    assert drive(flow("req -> s", s=switch)).outcomes["s"].port == "default"


def test_all_gathers_every_input_or_is_skipped():
    definition = flow("req -> f -> a -> j", "req -> b -> j -> res", f=IN_STOCK, j=ALL)
    assert drive(definition, {"left": 1}).body == {"a": "a", "b": "b"}
    assert drive(definition, {"left": 0}).status("j") == "skipped: filtered"


def test_all_does_not_join_the_two_sides_of_a_decision():
    definition = flow("req -> d", "d.yes -> j", "d.no -> a -> j", d=decision("", "absent"), j=ALL)
    assert drive(definition).status("j") == "skipped: branch_not_taken"


def test_a_race_goes_on_at_once_and_cancels_what_only_fed_the_losers():
    paths = ["req -> fast -> r -> next -> res", "req -> slow -> after -> r", "req -> wait -> r"]
    run = drive(flow(*paths, r=RACE, wait=node("util.delay", ms=900)), slow=gives(0, 500))
    assert {run.status(it) for it in ("slow", "after", "wait")} == {"cancelled: race_lost"}
    assert run.aborts == {"slow": False, "wait": False}
    assert (run.call_times("next"), run.now, run.ending.status) == ([10], 20, "ok")


def test_a_race_has_no_layer_barrier_to_hold_back_its_longer_arm():
    definition = flow("req -> a -> b -> r", "req -> slow -> r -> res", r=RACE)
    assert drive(definition, slow=gives("slow", 25)).body == "b"


def test_a_loser_that_something_else_needs_runs_on():
    definition = flow("req -> a -> r -> m -> res", "req -> b -> r", "b -> m", r=RACE)
    assert drive(definition, b=gives("b", 99)).body == {"r": "a", "b": "b"}


def test_a_loser_of_two_races_is_cancelled_when_the_second_is_won():
    paths = ["req -> a -> r1", "req -> b -> r2", "req -> slow -> r1", "slow -> r2"]
    run = drive(flow(*paths, r1=RACE, r2=RACE), b=gives(0, 40), slow=gives(0, 99))
    assert (run.status("slow"), run.settled_at["slow"]) == ("cancelled: race_lost", 40)


@pytest.mark.parametrize(
    ("reply", "status"), [(gives("paid", 99), "ok"), (fails(ms=99), "error: http_500")]
)
def test_a_losing_write_finishes_and_is_recorded(reply, status):
    run = drive(flow("req -> a -> r -> res", "req -> pay -> r", r=RACE, pay=post()), pay=reply)
    assert (run.body, run.status("pay"), run.aborts) == ("a", status, {"pay": True})


def test_a_loser_that_had_not_begun_is_never_called():
    run = drive(flow("req -> pay -> r", "req -> r -> res", r=RACE, pay=post()), "at once")
    assert (run.body, run.called) == ("at once", set())


def test_a_failure_does_not_win_and_a_race_fails_only_when_none_is_left():
    definition = flow("req -> a -> r", "req -> b -> r -> res", r=RACE)
    assert drive(definition, a=fails(), b=gives("b", 50)).body == "b"
    run = drive(definition, a=fails("http_503", ms=50), b=fails())
    assert (run.error.node_id, run.status("r")) == ("a", "error: http_503")


def test_a_race_cut_short_by_another_failure_does_not_take_the_blame():
    paths = ["req -> a -> r", "req -> b -> c -> r -> res", "req -> broken"]
    run = drive(flow(*paths, r=RACE), a=fails(ms=1), broken=fails(ms=5))
    assert run.error.node_id == "broken"


def test_try_passes_its_input_or_describes_a_failure_from_any_height():
    definition = flow("req -> a -> b -> t", "t.ok -> res", "t.error -> res2", t=TRY)
    assert drive(definition).body == "b"
    run = drive(definition, a=fails("http_409"))
    assert run.body == {"node_id": "a", "code": "http_409", "message": "It gave http_409."}
    assert (run.ending.status, run.status("b")) == ("ok", "skipped: upstream_failed")


def test_a_caught_failure_fails_the_run_only_if_it_cost_the_response():
    assert drive(flow("req -> a -> t", "t.ok -> res", t=TRY), a=fails()).error.node_id == "a"
    assert drive(flow("req -> a -> t", "a -> res", t=TRY), a=fails()).error.node_id == "a"
    assert drive(flow("req -> a -> t", "req -> res", t=TRY), 5, a=fails()).body == 5


def test_a_failure_in_the_handler_is_not_caught_again():
    definition = flow("req -> a -> t", "t.error -> h -> res", t=TRY, h=transform("{{ input.x }}"))
    assert drive(definition, a=fails()).error.node_id == "h"


def test_a_try_on_a_branch_not_taken_is_skipped():
    definition = flow("req -> d", "d.yes -> t", "t.error -> a", d=decision("", "present"), t=TRY)
    assert drive(definition).status("a") == "skipped: branch_not_taken"
