import pytest

from tests.dagdefs.driving import drive, fails, gives
from tests.flows import decision, flow, node, post, predicate, transform

D, E = decision("d", "eq", True), decision("e", "eq", True)


def run_of(*paths, d=False, e=False, nodes=None, **scripts):
    """`d` and `e` are decisions, which go the way that is asked."""
    used = {name for path in paths for name in path.replace(".", " ").split()}
    decisions = {name: it for name, it in {"d": D, "e": E}.items() if name in used}
    return drive(flow(*paths, **decisions, **nodes or {}), {"d": d, "e": e}, **scripts)


# Whether `p` runs when `d` says yes, and when it says no.
GATES = {
    "if/else": (["d.yes -> a -> p", "d.no -> b -> p"], True, True),
    "optional step": (["d.yes -> a -> p", "d.no -> p"], True, True),
    "both ports": (["d.yes -> p", "d.no -> p"], True, True),
    "an unrelated live input": (["d.yes -> p", "req -> a -> p"], True, False),
    "if/else and an unrelated input": (["d.yes -> p", "d.no -> a -> p", "req -> p"], True, True),
    "already joined by a merge": (["d.yes -> a -> m -> p", "d.no -> m", "a -> p"], True, False),
    "already joined by a slot": (["d.yes -> a -> j -> p", "d.no -> j", "a -> p"], True, False),
    "a merge within a branch": (["d.yes -> a -> m -> p", "a -> b -> m", "d.no -> p"], True, True),
    "a merge ends the gate": (["d.yes -> m -> p", "req -> m"], True, True),
    "a dependency opens nothing": (["d.yes -> p", "d.no -> a ~run_anyway~> p"], True, False),
    "a branch by way of a dependency": (["d.yes -> a ~> b -> p", "d.no -> p"], True, True),
    "another router's other side": (["d.yes -> p", "req -> e", "e.no -> p"], True, False),
    "nested if/else": (["d.yes -> a -> e", "e.yes -> p", "e.no -> p", "d.no -> p"], True, True),
    "nested, one side unwired": (["d.yes -> a -> e", "e.yes -> p", "d.no -> p"], False, True),
}


@pytest.mark.parametrize(("paths", "on_yes", "on_no"), GATES.values(), ids=GATES)
def test_gates(paths, on_yes, on_no):
    calls = [len(run_of("req -> d", *paths, d=way).calls("p")) for way in (True, False)]
    assert calls == [on_yes, on_no]


@pytest.mark.parametrize("d", [True, False])
@pytest.mark.parametrize("e", [True, False])
def test_a_merge_has_one_side_of_each_decision(d, e):
    sides = [f"{it}.{port} -> {it}_{port} -> m" for it in "de" for port in ("yes", "no")]
    run = run_of("req -> d", "req -> e", *sides, "m -> res", d=d, e=e)
    assert list(run.body) == ["d_yes" if d else "d_no", "e_yes" if e else "e_no"]


def test_a_skip_passes_down_unchanged_and_a_skipped_decision_is_not_evaluated():
    run = run_of("req -> d", "d.yes -> a -> e", "e.yes -> m", "e.no -> m -> res")
    below = [run.outcomes[it] for it in ("a", "e", "m", "res")]
    assert {(it.reason, it.caused_by, it.evidence) for it in below} == {
        ("branch_not_taken", "d", None)
    }


def test_no_live_input_answers_a_filter_s_drop():
    drop = {"f": node("router.filter", **predicate("", "absent"))}
    run = run_of("req -> d", "d.no -> a -> f -> p", "a -> p", "d.yes -> p", nodes=drop)
    assert run.status("p") == "skipped: filtered"


def test_a_dependency_orders_and_hands_over_only_what_it_is_asked_to():
    nodes = {"a": {"name": "cart"}, "c": post(), "g": {}}
    paths = ["req -> a ~use_result~> c", "req -> b ~> c", "a ~use_result~> g"]
    run = run_of(*paths, nodes=nodes, a=gives({"n": 2}, 70))
    assert (run.call_times("c"), run.calls("c")[0].args["body"]) == ([70], {"cart": {"n": 2}})
    assert "body" not in run.calls("g")[0].args


def test_a_skipped_dependency_skips_the_chain_until_one_runs_anyway():
    run = run_of("req -> d", "d.yes -> a ~> b ~> c ~run_anyway~> x ~> y")
    assert {run.status("b"), run.status("c")} == {"skipped: dependency_skipped"}
    assert run.called == {"x", "y"}


def test_a_failure_outranks_a_gate_which_outranks_a_dependency():
    paths = ["req -> d", "d.yes -> a ~> p", "a -> p", "req -> x -> p"]
    assert run_of(*paths).status("p") == "skipped: branch_not_taken"
    assert run_of(*paths, x=fails()).status("p") == "skipped: upstream_failed"


def test_a_failure_passes_through_merges_and_run_anyway():
    run = run_of("req -> a ~run_anyway~> b -> m -> res", "req -> m", a=fails())
    assert {run.status(it) for it in ("b", "m", "res")} == {"skipped: upstream_failed"}
    assert (run.outcomes["res"].caused_by, run.ending.status) == ("a", "failed")


REQUIRED = {"a": {"required": True, "name": "tax"}}
ALLOWING = {"m": {"skip_required": "allow"}}
LACKING = ["req -> d", "d.yes -> a -> between -> m", "req -> b -> m"]


def test_below_a_merge_that_lacks_a_required_slot_only_the_response_is_built():
    paths = [*LACKING, "m -> t -> m2 -> res", "t -> mail ~> sms"]
    run = run_of(*paths, nodes=REQUIRED | {"t": transform("{{ keys(input) }}")})
    assert (run.ending.status, run.ending.skipped_slots) == ("partial", ("tax",))
    assert (run.body, run.status("m"), run.status("m2")) == (
        {"t": ["b"]},
        "partial: slot_missing",
        "ok",
    )
    assert {run.status("mail"), run.status("sms")} == {"skipped: slot_missing"}


def test_a_required_slot_that_ran_or_is_excused_leaves_the_run_ok():
    paths = [*LACKING, "m -> m2 -> mail -> res"]
    for run in (run_of(*paths, nodes=REQUIRED, d=True), run_of(*paths, nodes=REQUIRED | ALLOWING)):
        assert (run.ending.status, run.body) == ("ok", "mail")


def test_one_merge_s_excuse_does_not_bind_another():
    run = run_of(*LACKING, "a -> m2", "b -> m2", nodes=REQUIRED | ALLOWING)
    assert (run.ending.status, run.status("m2")) == ("partial", "partial: slot_missing")


def test_a_required_slot_with_no_merge_below_it_still_makes_the_run_partial():
    run = run_of("req -> d", "d.yes -> a", "req -> res", nodes=REQUIRED)
    assert run.ending.skipped_slots == ("tax",)


def test_a_merge_below_a_race_knows_of_a_required_slot_that_was_skipped_above_it():
    paths = ["req -> d", "d.yes -> a -> r", "d.no -> b -> r -> m -> res"]
    nodes = REQUIRED | {"r": node("router.race")}
    assert run_of(*paths, nodes=nodes).status("m") == "partial: slot_missing"
    assert run_of(*paths, nodes=nodes | ALLOWING).ending.status == "ok"
