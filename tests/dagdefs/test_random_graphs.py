"""`Run` itself asserts that every node settles exactly once, and that the run ends."""

from collections import Counter
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dagdefs.calls import Call
from dagdefs.outcomes import Outcome
from dagdefs.trace import RunStatus
from tests.dagdefs.graphs import scenarios
from tests.dagdefs.naive import NaiveRun

timings = st.integers(0, 2**32).map(Random)
dispatches = st.sampled_from(["layers", "ready"])
STATES = {"ok": "ran", "partial": "ran", "upstream_failed": "below_error"}


def state_of(outcome):
    return STATES.get(outcome.reason) or STATES.get(outcome.status, outcome.status)


def inputs_of(run):
    began = [it for _, it in run.log if isinstance(it, Outcome) and it.inputs is not None]
    return {it.node_id: list(it.inputs.values()) for it in began}


@pytest.mark.parametrize("races", [False, True])
@settings(max_examples=500)
@given(data=st.data(), dispatch=dispatches, random=timings)
def test_the_nodes_that_run_are_those_that_the_rules_say(races, data, dispatch, random):
    """With a race or a halt, timing decides how far a run gets, but never opens a gate."""
    scenario = data.draw(scenarios(races))
    run = scenario.run(dispatch, random)
    began = inputs_of(run)
    expected = NaiveRun(scenario, {name: inputs[0] for name, inputs in began.items() if inputs})
    assert run.called <= began.keys()
    for name, inputs in began.items():
        assert expected.state[name] in ("ran", "error")
        assert inputs == expected.live_inputs(name)
    if expected.halts:
        assert run.ending.status == "failed"
        assert run.error.node_id in scenario.failing
        return
    for name, outcome in run.outcomes.items():
        if outcome.reason != "race_lost":
            assert state_of(outcome) == expected.state[name], name
            assert (outcome.status == "partial") == (name in expected.partial), name


@settings(max_examples=200)
@given(scenarios(races=False), timings)
def test_neither_the_order_of_completion_nor_dispatch_changes_the_answer(scenario, random):
    """But of two failures that nothing catches, the first keeps the other from happening."""
    first, *others = (scenario.run(it, random) for it in ("layers", "ready", "ready"))
    expected = NaiveRun(scenario, {})
    for run in others:
        assert run.ending.status == first.ending.status
        if not expected.halts:
            assert run.outcomes == first.outcomes
        if not expected.halts or Counter(expected.state.values())["error"] == 1:
            assert run.ending == first.ending


@settings(max_examples=200)
@given(scenarios(races=False), timings)
def test_no_call_starts_while_one_of_an_earlier_layer_is_running(scenario, random):
    run = scenario.run("layers", random)
    flying = {}
    for _, event in run.log:
        if isinstance(event, Call):
            layer = run.graph.by_id[event.node_id].layer
            assert all(other >= layer for other in flying.values())
            flying[event.node_id] = layer
        elif isinstance(event, Outcome) and event.status != "running":
            flying.pop(event.node_id, None)


@settings(max_examples=200)
@given(scenarios(races=True), dispatches, timings, st.integers(0, 15))
def test_a_run_that_is_stopped_at_any_time_starts_nothing_and_ends(scenario, dispatch, random, at):
    run = scenario.start(dispatch, random).until(at)
    called = run.called
    run.scheduler.stop(RunStatus.CANCELLED)
    assert run.finish().called == called
    writes = [it for it in called if run.calls(it)[0].effect == "unsafe"]
    assert {run.outcomes[it].status for it in writes} <= {"ok", "error"}
