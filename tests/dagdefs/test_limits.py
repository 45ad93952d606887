import json
import subprocess
import sys
from pathlib import Path

import pytest

from dagdefs import limits
from dagdefs.calls import CallOrder, CallReport
from dagdefs.errors import FlowError, InvalidDefinition
from dagdefs.reading import read_document
from dagdefs.values import parse_json
from tests.dagdefs.driving import (
    compiled,
    drive,
    gives,
    nested,
    node_problem,
    problem,
    problems,
    start,
    through,
)
from tests.dagdefs.hostile import ATTEMPTS
from tests.flows import flow, node, post, transform, undone
from workflows.messages import JournalPage, RunInput, RunResult


def test_input_that_would_unfold_without_end_is_refused_under_a_memory_cap():
    command = [sys.executable, "-m", "tests.dagdefs.hostile"]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], timeout=120)
    refusals = dict(map(json.loads, output.splitlines()))
    assert refusals.keys() == ATTEMPTS.keys()
    assert "does not fit" in refusals.pop("mismatches")
    assert all("over the limit of" in message for message in refusals.values()), refusals


def fan_out(count, **fields):
    names = [f"n{index}" for index in range(count)]
    return flow(*[f"req -> {name}" for name in names], **dict.fromkeys(names, fields))


def padded(size):
    return json.dumps(flow("req -> res")).ljust(size)


# What makes a definition with that much of something. The counts are lowered, to keep this quick.
COUNTED = {
    "NODES": lambda count: fan_out(count - 1, type="merge"),
    "CONNECTIONS": lambda count: fan_out(count, type="merge"),
    "CALLS": fan_out,
    "SIGNALS": lambda count: fan_out(count, type="wait.signal"),
}


@pytest.mark.parametrize("name", COUNTED)
def test_a_count_is_met_at_its_limit_and_refused_past_it(name, monkeypatch):
    monkeypatch.setattr(limits, name, 40)
    assert compiled(COUNTED[name](40))
    assert "over the limit of 40" in problem(COUNTED[name](41)).message


def test_a_flow_that_could_not_be_undone_within_a_history_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_EVENTS", 180)
    assert compiled(fan_out(10, **undone("/undo")))
    assert "undo 11 of them" in problem(fan_out(11, **undone("/undo"))).message


def test_a_chain_far_longer_than_python_s_stack_runs():
    names = [f"m{index}" for index in range(3000)]
    definition = flow(
        " -> ".join(["req", *names, "res"]), **dict.fromkeys(names, node("router.race"))
    )
    assert drive(definition, "through").body == "through"


@pytest.mark.parametrize(
    ("most", "fields"),
    [
        (limits.ATTEMPTS, lambda it: {"retry": {"attempts": it}}),
        (limits.RETRY_WAIT_MS, lambda it: {"retry": {"backoff_ms": it}}),
        (limits.FALLBACKS, lambda it: {"fallback": [{"value": 0}] * it}),
        (limits.CALL_TIMEOUT_MS, lambda it: {"timeout_ms": it}),
        (limits.DURATION_MS, lambda it: node("util.delay", ms=it)),
        (limits.EXPRESSION_CHARS, lambda it: transform("{{ '" + "x" * (it - 2) + "' }}")),
        (limits.NESTING, lambda it: transform("{{ " + "[" * it + "input" + "]" * it + " }}")),
    ],
)
def test_a_field_is_met_at_its_limit_and_refused_past_it(most, fields):
    assert through(fields(most), 1).ending.status == "ok"
    assert str(most) in node_problem(fields(most + 1)).message


def test_a_file_is_read_up_to_its_size_limit():
    assert compiled(padded(limits.DEFINITION_BYTES))
    assert "limit of 8 MiB" in problem(padded(limits.DEFINITION_BYTES + 1)).message


@pytest.mark.parametrize("prefix", ["", "# YAML\n"])
@pytest.mark.parametrize(
    ("says", "most", "value"),
    [("128 levels", limits.NESTING, nested), ("200 values", 200, lambda it: [0] * (it - 1))],
)
def test_json_and_yaml_have_the_same_limits(prefix, says, most, value, monkeypatch):
    monkeypatch.setattr(limits, "DEFINITION_VALUES", 200)
    assert read_document(f"{prefix}{value(most)}".encode()).value == value(most)
    with pytest.raises(InvalidDefinition, match=says):
        read_document(f"{prefix}{value(most + 1)}".encode())


def test_aliases_cannot_nest_past_the_limit():
    assert "128 levels" in problem(f"a: &a {nested(100)}\nb: {'[' * 30}*a{']' * 30}").message


def test_the_list_of_problems_ends_by_saying_that_it_was_cut():
    found = problems(fan_out(limits.PROBLEMS + 1, type="nope"))
    assert len(found) == limits.PROBLEMS + 1
    assert f"more problems than these {limits.PROBLEMS}" in found[-1].message


@pytest.mark.parametrize("levels", [limits.NESTING + 1, 1000])
def test_a_body_nested_past_the_limit_is_too_large(levels):
    with pytest.raises(FlowError, match="128 levels") as refusal:
        parse_json(b"[" * levels + b"0" + b"]" * levels)
    assert refusal.value.code == "too_large"


def test_a_value_nested_right_at_the_limit_goes_everywhere_and_survives_history():
    deep = parse_json(json.dumps({"it": nested(limits.NESTING - 1)}).encode())
    definition = flow(
        "req -> g -> a -> m -> t -> res",
        g=node("util.guard", all=[{"not": {"operator": "neq", "value": "{{ input }}"}}]),
        a=post(args={"body": "{{ input }}"}),
        m={"strategy": "deep"},
        t=transform("{{ request.body }}"),
    )
    run = drive(definition, deep, a=gives(deep))
    assert run.body == deep
    (call,) = run.calls("a")
    ids = {"request_id": "run-1", "inline_bytes": 1}
    for message in (
        RunInput(**ids, version=1, request={"body": deep}),
        CallOrder(**ids, call=call),
        CallReport(**ids, started_at="2031-04-09T00:00Z", duration_ms=1, value=deep),
        JournalPage(**ids, outcomes=[(0, it) for it in run.outcomes.values()], calls={"a": call}),
        RunResult(**ids, ending=run.ending),
    ):
        assert type(message).model_validate_json(message.model_dump_json()) == message


def test_a_definition_nested_right_at_the_limit_survives_being_stored():
    value = nested(limits.NESTING - 3)
    assert through(transform(value)).body == value


@pytest.mark.parametrize("fields", [transform(["{{ input }}"]), node("merge")])
def test_a_node_cannot_build_a_value_nested_past_the_limit(fields):
    error = through(fields, nested(limits.NESTING)).error
    assert (error.code, "128 levels" in error.message) == ("too_large", True)


@pytest.mark.parametrize(
    ("says", "fields", "at_limit"),
    [
        ("8000 characters", {"args": {"headers": {"X-It": "{{ input }}"}}}, limits.HEADER_CHARS),
        (
            "1 MiB",
            {"adapter": "Scoring", "args": {"name": "a", "input": "{{ input }}"}},
            limits.ACTIVITY_INPUT_BYTES - len('{"name":"a","input":""}'),
        ),
    ],
)
def test_what_a_call_sends_is_met_at_its_limit_and_refused_past_it(says, fields, at_limit):
    assert through(fields, "x" * at_limit).ending.status == "ok"
    assert says in through(fields, "x" * (at_limit + 1)).error.message


def test_a_built_value_has_a_size_limit():
    quarter = "x" * (limits.BUILT_VALUE_BYTES // 4 - 4)
    assert through(transform(["{{ input }}"] * 4), quarter).ending.status == "ok"
    assert "64 MiB" in through(transform(["{{ input }}"] * 4), quarter + "x").error.message


def test_a_run_s_data_has_a_limit_in_all():
    half = gives(1, size=limits.RUN_BYTES // 2 - 1000)
    run = drive(flow("req -> a -> b -> c"), a=half, b=half, c=gives(1, size=2000))
    assert (run.error.node_id, run.error.code) == ("c", "too_large")
    assert "256 MiB" in run.error.message


def test_arithmetic_has_a_limit_on_digits():
    plus_one, longest = transform("{{ add(input, `1`) }}"), 10**limits.NUMBER_DIGITS - 1
    assert through(plus_one, longest - 1).body == longest
    assert "4000 digits" in through(plus_one, longest).error.message


def test_the_step_budget_is_for_all_the_templates_of_one_node(monkeypatch):
    monkeypatch.setattr(limits, "EXPRESSION_STEPS", 150)
    each, body = "{{ input[*].n }}", [{"n": 1}] * 100
    assert drive(flow("req -> a -> res", a=transform(each), res={"body": each}), body).body == []
    assert "150 steps" in through(transform([each, each]), body).error.message


def test_a_message_is_cut_at_its_limit():
    guard = node("util.guard", operator="absent", message="{{ input }}")
    assert len(through(guard, "x" * 9000).error.message) == limits.MESSAGE_CHARS


def test_calls_past_the_parallel_limit_wait_their_turn():
    run = start(fan_out(limits.PARALLEL_CALLS + 1)).until(0)
    assert len(run.called) == limits.PARALLEL_CALLS
    assert run.finish().call_times(f"n{limits.PARALLEL_CALLS}") == [10]
