import pytest

from dagdefs.errors import FlowError
from tests.dagdefs.driving import fails, node_problem, problem, start
from tests.flows import flow, node, undone

EVENT = flow(
    "req -> a -> w -> res",
    "w.timeout -> res2",
    w=node("wait.signal", name="paid", timeout_ms=1000, payload_schema={"type": "integer"}),
    res2={"status": 408},
)
APPROVAL = flow("req -> w.approved -> a", "w.rejected -> b", w=node("wait.signal", approval=True))


def refusal(run, *signal):
    with pytest.raises(FlowError) as refused:
        run.signal(*signal)
    return refused.value.code


def test_a_signal_ends_the_wait_and_its_payload_goes_on():
    run = start(EVENT).until(500).signal("paid", 7).finish()
    assert (run.body, run.aborts) == (7, {"w": False})


def test_a_signal_that_comes_early_is_kept():
    run = start(EVENT).until(0).signal("paid", 7).finish()
    assert (run.body, run.now) == (7, 10)


def test_without_a_signal_the_input_leaves_by_the_timeout_port():
    run = start(EVENT).finish()
    assert (run.ending.answer.status, run.body, run.now) == (408, "a", 1010)


def test_a_signal_is_refused_if_it_is_unknown_ill_formed_second_or_late():
    run = start(EVENT).until(0)
    assert refusal(run, "w", 1) == "unknown_signal"
    assert refusal(run, "paid", "seven") == "invalid_input"
    assert refusal(run.signal("paid", 1), "paid", 2) == "already_signalled"
    assert run.finish().body == 1
    assert refusal(start(EVENT).finish(), "paid", 1) == "signal_late"
    assert refusal(start(EVENT, a=fails()).until(10), "paid", 1) == "signal_late"


@pytest.mark.parametrize(("verdict", "called"), [(True, "a"), (False, "b")])
def test_an_approval_goes_the_way_of_its_verdict(verdict, called):
    assert start(APPROVAL).until(0).signal("w", {"approved": verdict}).finish().called == {called}


@pytest.mark.parametrize("payload", [None, {}, {"approved": "false"}, {"approved": 1}])
def test_an_approval_needs_a_plain_verdict(payload):
    assert refusal(start(APPROVAL).until(0), "w", payload) == "invalid_input"


@pytest.mark.parametrize("port", ["timeout", "rejected"])
def test_a_refusal_that_nothing_is_connected_to_fails_the_run_and_undoes_it(port):
    ask = node("wait.signal", approval=True)
    run = start(flow("req -> a -> w.approved -> res", a=undone("/release"), w=ask)).until(50)
    if port == "rejected":
        run.signal("w", {"approved": False})
    assert (run.finish().error.code, run.compensations) == (port, {"a": "ok"})


def test_a_wait_holds_no_other_branch_back():
    run = start(flow("req -> w", "req -> a -> b", w=node("wait.signal"))).until(20)
    assert run.status("b") == "ok"


def test_mistakes_are_refused_at_publish():
    wait = node("wait.signal", name="x")
    assert problem(flow("req -> a -> b", a=wait, b=wait)).code == "duplicate_id"
    assert problem(flow("req -> w.approved -> a", w=wait)).code == "unknown_port"
    assert "express" in problem(flow("req -> w", w=wait, settings={"mode": "express"})).message
    assert "payload_schema" in node_problem(wait | {"payload_schema": {"type": 1}}).message
