import json

import pytest

from api.trials import simulation
from api.trials.cases import read_suite
from api.trials.checking import check_case
from api.trials.coverage import Coverage
from dagdefs.errors import InvalidDefinition
from tests.flows import decision, flow, node, other, post, predicate
from tests.trials.trying import checked, faults, linked

DAY = 24 * 3_600_000
ONE = {"result": 1}
GATE = flow(
    "req -> d.yes -> a -> res",
    d=decision("n", "gt", 1),
    a=post(args={"body": {"n": "{{ input.n }}"}}),
    res={"headers": {"X-Kind": "big"}},
)


def undoable(path, **fields):
    return post(**fields) | {"compensate": other(path, method="DELETE")}


def each(**fields):
    return node("flow.foreach", **fields)


@pytest.mark.parametrize(
    ("expect", "fault"),
    [
        ({"status": "partial"}, "The run ended as ok, not partial."),
        ({"branches": {"d": "no"}}, "`d` took yes, not no."),
        ({"branches": {"a": "no"}}, "`a` took no branch (ok), not no."),
        ({"nodes": {"a": "ok/late"}}, "`a` is ok, not ok/late."),
        ({"calls": {"a": 0}}, "`a` made 1 attempt, not 0."),
        ({"calls": {"a": [{"body": {"n": 3}}]}}, "`calls.a[0].body.n` is 2, not 3."),
        ({"calls": {"a": [{"query": {}}]}}, "`calls.a[0].query` is missing, not {}."),
        ({"response": {"status": 201}}, "`response.status` is 200, not 201."),
        (
            {"response": {"headers": {"x-kind": "x"}}},
            '`response.headers.x-kind` is "big", not "x".',
        ),
        ({"response": {"body": {"on": True}}}, "`response.body.n` is 1, not missing."),
        ({"response": {"body": None}}, '`response.body` is {"on":true,"n":1}, not null.'),
        ({"response": {"includes": {"on": 1}}}, "`response.body.on` is true, not 1."),
        ({"skipped_slots": ["a"]}, '`skipped_slots` is [], not ["a"].'),
        ({"total_ms": 1}, "The run took 7 ms, not 1."),
        ({"calls": {"aa": 0}}, "`example` has no node `aa`. Did you mean `a`?"),
        ({"calls": {"a:undo": 0}}, "`a` has no `compensate`."),
        ({"calls": {"d": 0}}, "`d` makes no call."),
        ({"calls": {"a[0]": 0}}, "`a` has no items."),
        ({"calls": {"a/b": 0}}, "`a` calls no flow."),
        ({"response": {"includes": {"n": 1.0}}, "nodes": {"a": "ok"}, "total_ms": 7}, None),
    ],
)
def test_each_expectation_can_fail_and_says_why(expect, fault):
    mocks = {"a": {"result": {"on": True, "n": 1}, "after_ms": 7}}
    found = faults(GATE, request={"body": {"n": 2}}, mocks=mocks, expect=expect)
    assert found == ([fault] if fault else [])


def test_a_run_must_succeed_unless_the_case_says_otherwise():
    case = {"request": {"body": {"n": 2}}, "mocks": {"a": {"error": "http_400"}}}
    [fault] = faults(GATE, **case, expect={"branches": {"d": "yes"}})
    assert fault.startswith("The run ended as failed, not ok. It has the error http_400 at `a`")
    assert faults(GATE, **case, expect={"error": {"code": "http_400"}}) == []
    assert faults(GATE, **case, expect={"error": {"node_id": "d"}}) == [
        '`error.node_id` is "a", not "d".'
    ]


def test_a_call_with_no_mock_fails_its_case():
    assert faults(GATE, request={"body": {"n": 2}}) == ["`a` makes a call, and has no mock."]


def test_the_input_schema_is_checked():
    strict = flow("req -> res", settings={"input_schema": {"type": "object"}})
    assert faults(strict, expect={"status": "refused"}) == []
    [fault] = faults(strict, expect={"status": "ok"})
    assert fault.startswith("No run started.")
    assert fault.endswith("give `status: refused`.")
    assert faults(strict, request={"body": {}}, expect={"status": "refused"}) != []


@pytest.mark.parametrize(
    ("mock", "outcome"),
    [
        ({"error": "http_404"}, "fallback/http_404"),
        ({"error": "connection_error"}, "fallback/connection_error"),
        ({"error": "http_500"}, "error/http_500"),
        ({"error": "http_504"}, "error/outcome_unknown"),
        ({"error": "connection_error", "delivery": "unknown"}, "error/outcome_unknown"),
        ({"result": 1, "after_ms": 60_001}, "error/outcome_unknown"),
    ],
)
def test_a_write_falls_back_only_if_its_mock_surely_did_not_act(mock, outcome):
    paying = flow("req -> a -> res", a=post(fallback=[{"value": 0}]))
    status = "ok" if outcome.startswith("fallback") else "failed"
    expect = {"status": status, "nodes": {"a": outcome}}
    assert faults(paying, mocks={"a": mock}, expect=expect) == []


def test_a_script_serves_attempts_and_then_fallbacks():
    slot = {"retry": {"attempts": 3, "backoff_ms": 100}, "fallback": [other("/b")]}
    script = [{"error": "http_429", "retry_after_ms": 5000}, {"error": "http_404"}, ONE]
    calls = {"a": [{"path": "/a"}, {"path": "/a"}, {"path": "/b"}]}
    expect = {"calls": calls, "total_ms": 5000, "response": {"body": 1}}
    assert faults(flow("req -> a -> res", a=slot), mocks={"a": script}, expect=expect) == []


def test_days_pass_at_once_up_to_the_timeout_of_the_flow():
    wait = node("util.delay", ms=30 * DAY)
    slow = flow("req -> wait -> res", wait=wait, settings={"timeout_ms": 7 * DAY})
    assert faults(slow, expect={"status": "timed_out", "total_ms": 7 * DAY}) == []


APPROVAL = flow(
    "req -> a -> ask.approved -> res",
    "ask.timeout -> res2",
    ask=node("wait.signal", approval=True, timeout_ms=DAY),
)


@pytest.mark.parametrize(
    ("signals", "port", "total_ms"),
    [
        ([{"at_ms": 5}], "approved", 10),
        ([{"at_ms": DAY}], "approved", DAY),
        ([{"at_ms": 2 * DAY, "refused": "signal_late"}], "timeout", DAY + 10),
        ([{"payload": 1, "refused": "invalid_input"}, {"at_ms": 50}], "approved", 50),
        ([{}, {"at_ms": 1, "refused": "already_signalled"}], "approved", 10),
    ],
)
def test_signals_come_at_their_virtual_times(signals, port, total_ms):
    signals = [{"name": "ask", "payload": {"approved": True}} | it for it in signals]
    expect = {"branches": {"ask": port}, "total_ms": total_ms}
    mocks = {"a": ONE | {"after_ms": 10}}
    assert faults(APPROVAL, mocks=mocks, signals=signals, expect=expect) == []


def test_a_signal_that_is_refused_unexpectedly_fails_its_case():
    for more in ({}, {"at_ms": 2 * DAY, "refused": "signal_late"}):
        [fault] = faults(APPROVAL, mocks={"a": ONE}, signals=[{"name": "aks"} | more])
        assert fault.startswith("The signal `aks` was refused with unknown_signal.")


CALLER = flow("req -> sub -> res", sub=node("flow.call", flow="inner"))
INNER = {"inner": flow("req -> a -> ask -> res", a=undoable("/no"), ask=node("wait.signal"))}


def test_a_sub_flow_is_mocked_whole_or_runs_on_mocks_of_its_own():
    whole = {"mocks": {"sub": ONE}, "expect": {"response": {"body": 1}}}
    assert faults(CALLER, **whole) == faults(CALLER, INNER, **whole) == []
    assert faults(CALLER, mocks={"sub": {"error": "x"}}, expect={"error": {"code": "x"}}) == []
    signals = [{"name": "sub/ask", "at_ms": 9, "payload": "go"}]
    expect = {"response": {"body": "go"}, "calls": {"sub/a": 1}, "total_ms": 9}
    assert faults(CALLER, INNER, mocks={"sub/a": ONE}, signals=signals, expect=expect) == []
    assert faults(CALLER) == ["`sub` has no mock, and its flow `inner` was not found."]


def test_a_flow_that_is_called_counts_as_a_call():
    case = {"request": {"body": 7}, "mocks": {"sub": ONE}}
    assert faults(CALLER, **case, expect={"calls": {"sub": 0}}) == ["`sub` made 1 attempt, not 0."]
    assert faults(CALLER, **case, expect={"calls": {"sub": [{"body": 7}]}}) == []


NESTED = flow("req -> rows -> res", rows=each(items=[[1, 2], [3]], flow="inner"))
ROW = {"inner": flow("req -> cells -> res", cells=each(call=other("/{{ item }}")))}


def test_any_index_of_a_name_may_be_left_out():
    mocks = {"rows/cells": ONE, "rows[1]/cells": {"result": 2}, "rows/cells[1]": {"result": 3}}
    calls = {"rows": 2, "rows[0]/cells": 2, "rows/cells[0]": 2}
    expect = {"response": {"body": [[1, 3], [2]]}, "calls": calls}
    assert faults(NESTED, ROW, mocks=mocks, expect=expect) == []


@pytest.mark.parametrize(
    ("shared", "own", "body"),
    [
        ({"rows[1]": ONE}, {"rows": {"result": 2}}, [2, 2]),
        ({"rows": ONE}, {"rows[1]/cells": {"result": 2}}, [1, [2]]),
        ({"rows[1]": ONE}, {"rows/cells": {"result": 2}}, [[2, 2], [2]]),
        ({}, {"rows": ONE, "rows[1]/cells": {"result": 2}}, [1, [2]]),
    ],
)
def test_no_mock_of_a_case_gives_way_to_the_file_or_to_a_vaguer_one(shared, own, body):
    case = {"name": "it", "mocks": own, "expect": {"response": {"body": body}}}
    suite = read_suite(json.dumps({"mocks": shared, "cases": [case]}).encode())
    assert check_case(linked(NESTED, **ROW), suite, 0).faults == []


def test_a_signal_that_any_item_refuses_fails_its_case():
    looping = flow("req -> rows -> res", rows=each(items=[1, 2], flow="inner"))
    inner = flow(
        "req -> d.yes -> ask -> res", "req -> a", d=decision("", "gt", 1), ask=node("wait.signal")
    )
    case = {
        "mocks": {"rows/a": ONE | {"after_ms": 10}},
        "signals": [{"name": "rows/ask", "at_ms": 5}],
    }
    [fault] = faults(looping, {"inner": inner}, **case)
    assert fault.startswith("The signal `rows/ask` was refused with signal_late.")


def test_a_query_enters_as_it_would_from_a_url():
    echo = flow("req -> res", res={"body": "{{ request.query }}"})
    request = {"query": {"none": [], "one": ["x"], "two": ["x", "y"]}}
    expect = {"response": {"body": {"one": "x", "two": ["x", "y"]}}}
    assert faults(echo, request=request, expect=expect) == []


def test_a_cancellation_passes_down_and_is_compensated():
    expect = {"status": "cancelled", "nodes": {"sub/ask": "cancelled"}}
    expect |= {"compensation": {"sub/a": "ok"}, "calls": {"sub/a:undo": [{"path": "/no"}]}}
    mocks = {"sub/a": ONE, "sub/a:undo": ONE}
    assert faults(CALLER, INNER, mocks=mocks, cancel_at_ms=DAY, expect=expect) == []


def test_items_share_a_mock_or_have_their_own_across_batches():
    looping = flow(
        "req -> ship -> res", ship=each(call=other("/{{ item }}"), concurrency=100, tolerate=1)
    )
    mocks = {"ship": ONE | {"after_ms": 10}, "ship[777]": {"error": "http_404", "after_ms": 10}}
    results = [1] * 1000
    results[777] = {"error": {"code": "http_404"}}
    expect = {"calls": {"ship": 1000, "ship[3]": [{"path": "/3"}]}, "total_ms": 100}
    expect |= {"response": {"includes": results}}
    assert faults(looping, request={"body": [*range(1000)]}, mocks=mocks, expect=expect) == []


def test_compensations_are_mocked_retried_and_checked():
    saga = flow(
        "req -> hold -> lines -> pay -> res",
        hold=undoable("/release/{{ result }}"),
        lines=each(items=["x", "y"], call=undoable("/{{ item }}", adapter="Backend")),
    )
    mocks = {"hold": ONE, "lines": ONE, "pay": {"error": "http_402"}, "lines:undo": ONE}
    mocks |= {"hold:undo": [{"error": "http_503"}, ONE], "lines[1]:undo": {"error": "http_400"}}
    expect = {"error": {"node_id": "pay"}, "compensation": {"hold": "ok", "lines": "failed"}}
    expect["calls"] = {"hold:undo": 2 * [{"path": "/release/1"}], "lines:undo": 2}
    assert faults(saga, mocks=mocks, expect=expect) == []


def test_a_simulation_has_a_limit(monkeypatch):
    monkeypatch.setattr(simulation, "MOST_STEPS", 20)
    looping = flow("req -> ship", ship=each(call=other("/")))
    found = faults(looping, request={"body": [0] * 30}, mocks={"ship": ONE})
    assert found == ["The run takes over 20 steps to simulate."]


def test_coverage_counts_every_way_that_a_run_can_go():
    definition = flow(
        "req -> f -> g -> d.yes -> a -> first",
        "g -> b -> first -> res",
        f=node("router.filter", **predicate("n", "present")),
        g=node("util.guard", **predicate("n", "lt", 9)),
        d=decision("n", "gt", 1),
        a={"fallback": [{"value": 0}]},
        b=undoable("/no"),
        first=node("router.race"),
    )
    coverage = Coverage(linked(definition))
    mocks = {"a": {"error": "http_500"}, "b": ONE | {"after_ms": 5}}
    for n in (2, 9):
        coverage.add(checked(definition, request={"body": {"n": n}}, mocks=mocks))
    summary = coverage.summary()
    assert (summary.taken, summary.total) == (6, 11)
    assert set(summary.missed) == {"f:drop", "d:no", "a:ok", "b:undo", "first:b"}


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("mocks: {a: {}}", "either `result` or `error`"),
        ("mocks: {a: {tier: gold}}", "tier` is not a known field"),
        ("mocks: {a: {result: 1, retryable: true}}", "goes with an `error`"),
        ("mocks: {a: {error: 503}}", "write `http_503`"),
        ("expect: {response: }", "is blank"),
        ("expect: {response: {status: }}", "is blank"),
        ("mocks: {a: []}", "at least 1"),
        ("expect: {calls: {a: true}}", "a number of attempts"),
        ("expect: {nodes: {a: fine}}", "a status such as `ok`"),
        ("expect: {status: fine}", "'refused'"),
        ("expects: {}", "not a known field. Did you mean `expect`?"),
        ("mocks: {a: {result: 1, after: 5}}", "Did you mean `after_ms`?"),
    ],
)
def test_a_fault_in_a_test_file_is_told_with_its_line(case, words):
    with pytest.raises(InvalidDefinition) as refusal:
        read_suite(f"cases:\n- name: it\n  {case}\n".encode())
    [problem] = refusal.value.problems
    assert (problem.line, words in problem.message) == (3, True), problem.message


def test_a_flow_is_not_taken_for_its_test_file():
    with pytest.raises(InvalidDefinition, match="is a flow: give its test file"):
        read_suite(json.dumps(GATE).encode())


def test_a_file_keeps_its_text_whatever_its_line_ends():
    text = "cases:\n- name: it\n  request: {body: [1.10, no, 007], headers: {X-Id: 7}}\n"
    text += "  expect: {response: {body: [[1.1, 'no', '007'], '7']}}\n"
    echo = flow("req -> res", res={"body": ["{{ input }}", '{{ request.headers."x-id" }}']})
    suite = read_suite(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert check_case(linked(echo), suite, 0).faults == []
