import pytest

from dagdefs.calls import WITHDRAWN
from dagdefs.nodes.contract import Reply
from dagdefs.trace import Failure, RunStatus
from tests.dagdefs.driving import Step, drive, fails, gives, start
from tests.flows import flow, node, other, post, transform

UNEVEN = ["req -> a -> next -> m", "req -> slow -> m -> res"]
RETRY = {"retry": {"attempts": 3, "backoff_ms": 500}}


@pytest.mark.parametrize(("dispatch", "starts_at"), [("layers", 300), ("ready", 10)])
def test_a_call_waits_for_the_earlier_layer_unless_dispatch_is_ready(dispatch, starts_at):
    run = drive(flow(*UNEVEN, settings={"dispatch": dispatch}), slow=gives("slow", 300))
    assert [run.call_times(it) for it in ("a", "slow", "next")] == [[0], [0], [starts_at]]
    assert run.body == {"next": "next", "slow": "slow"}


def test_a_timer_holds_no_layer_back():
    run = drive(flow("req -> wait -> late", "req -> a -> b -> c", wait=node("util.delay", ms=700)))
    assert (run.call_times("c"), run.call_times("late")) == ([20], [700])


def test_after_a_failure_calls_in_flight_finish_and_nothing_new_starts():
    definition = flow(
        "req -> bad", "req -> pay -> ship", "req -> read -> t", pay=post(), t=transform(1)
    )
    run = drive(definition, bad=fails(), pay=gives("paid", 80), read=gives("read", 90))
    assert (run.status("pay"), run.status("read"), run.aborts) == ("ok", "ok", {})
    assert {run.status("ship"), run.status("t")} == {"skipped: run_failed"}
    assert (run.outcomes["ship"].caused_by, run.error.node_id) == ("bad", "bad")


def test_after_a_failure_no_timer_retry_or_fallback_holds_the_run_open():
    definition = flow(
        *[f"req -> {it}" for it in ("bad", "wait", "resting", "flying")],
        wait=node("util.delay", ms=9000),
        resting=RETRY,
        flying={"fallback": [other("/spare")]},
    )
    run = drive(definition, bad=fails(ms=20), resting=fails(), flying=fails(ms=30))
    assert {run.status(it) for it in ("wait", "resting", "flying")} == {"cancelled: run_failed"}
    assert (run.now, len(run.calls("resting")), len(run.calls("flying"))) == (30, 1, 1)


def test_a_guard_that_fails_stops_the_calls_beside_it_too():
    run = drive(
        flow("req -> pay", "req -> g", pay=post(), g=node("util.guard", operator="present"))
    )
    assert (run.error.code, run.called) == ("guard_failed", set())


def test_of_two_failures_in_flight_the_earlier_in_the_plan_is_reported():
    run = drive(flow("req -> a", "req -> b"), a=fails(ms=90), b=fails(ms=10))
    assert run.error.node_id == "a"


def stopped(status=RunStatus.CANCELLED, error=None, pay=None):
    paths = ["req -> read -> res", "req -> pay -> ship", "req -> wait"]
    definition = flow(*paths, pay=post(), wait=node("util.delay", ms=900))
    run = start(definition, read=gives(0, 900), pay=pay or gives("paid", 50)).until(0)
    run.scheduler.stop(status, error)
    return run


def test_a_stop_drops_reads_and_timers_but_waits_for_a_write():
    run = stopped().until(0)
    assert run.scheduler.ending() is None
    run.finish()
    assert run.aborts == {"read": False, "wait": False, "pay": True}
    assert (run.status("read"), run.status("pay")) == ("cancelled: cancelled", "ok")
    assert (run.ending.status, run.status("ship")) == ("cancelled", "skipped: run_failed")


def test_a_write_that_was_withdrawn_in_time_is_cancelled():
    run = stopped(pay=Step(Reply(failure=WITHDRAWN), 5)).finish()
    assert run.status("pay") == "cancelled: cancelled"


def test_a_timeout_stays_the_run_s_error_though_a_write_then_fails():
    late = Failure(code="timeout", message="Too late.")
    run = stopped(RunStatus.TIMED_OUT, late, pay=fails()).finish()
    assert (run.ending.status, run.error, run.status("read")) == (
        "timed_out",
        late,
        "cancelled: timeout",
    )


def test_a_reply_that_comes_after_its_node_was_cancelled_is_ignored():
    run = stopped().until(0)
    run.scheduler.deliver("read", Reply("too late"))
    assert run.finish().ending.answer is None


def test_a_stop_does_not_change_an_ending_that_is_already_decided():
    done = drive(flow("req -> res"))
    failing = start(flow("req -> a", "req -> b"), a=fails(), b=gives(0, 99)).until(10)
    for run, status in ((done, "ok"), (failing, "failed")):
        run.scheduler.stop(RunStatus.CANCELLED)
        assert run.finish().ending.status == status


def test_a_value_that_history_holds_already_is_not_recorded_again():
    definition = flow("req -> a -> m -> t -> res", t=transform(["{{ input }}"]))
    outcomes = drive(definition, "body").outcomes
    assert {name: it.echo or it.output for name, it in outcomes.items()} == {
        "req": "input",
        "a": "reply",
        "m": "keyed_inputs",
        "t": [{"a": "a"}],
        "res": "input",
    }


def test_going_through_a_large_value_counts_as_work_even_if_nothing_is_stored():
    small, large = (drive(flow("req -> m"), [0] * it).scheduler.work for it in (1, 64_000))
    assert large - small >= 1000
