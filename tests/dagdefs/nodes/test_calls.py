import pytest

from dagdefs import limits
from dagdefs.calls import WORKER_LOST, Delivery
from tests.dagdefs.driving import Run, fails, gives, loaded, through
from tests.flows import flow, other, post

LOST = fails(WORKER_LOST.code, delivery=Delivery.UNKNOWN, retryable=False)
LATE = fails("timeout", delivery=Delivery.UNKNOWN)


def retrying(attempts, backoff_ms=100, **fields):
    return {"retry": {"attempts": attempts, "backoff_ms": backoff_ms}, **fields}


def test_by_default_a_call_is_made_once_with_a_minute_to_answer():
    run = through({}, n=fails("http_503"))
    assert [call.timeout_ms for call in run.calls("n")] == [60_000]
    assert (run.error.code, run.error.node_id) == ("http_503", "n")


def test_the_wait_between_attempts_doubles_up_to_a_ceiling():
    run = through(retrying(8), n=fails(ms=0))
    assert run.call_times("n") == [0, 100, 300, 700, 1500, 3100, 6300, 9500]


def test_a_retry_that_succeeds_is_no_fallback():
    run = through(retrying(5, backoff_ms=0), n=[LATE, gives("second")])
    assert (run.body, run.status("n"), run.call_times("n")) == ("second", "ok", [0, 10])


def test_an_error_that_would_only_recur_is_not_retried():
    assert len(through(retrying(3), n=fails("http_404", retryable=False)).calls("n")) == 1


def test_retry_after_lengthens_the_wait_unless_it_is_past_the_limit():
    def call_times(wait):
        busy = fails("http_429", ms=0, retry_after_ms=wait)
        return through(post(**retrying(2, idempotent=True)), n=busy).call_times("n")

    assert call_times(1) == [0, 100]
    assert call_times(limits.RETRY_WAIT_MS) == [0, limits.RETRY_WAIT_MS]
    assert call_times(limits.RETRY_WAIT_MS + 1) == [0]


def test_fallbacks_follow_the_attempts_once_each_and_the_reason_is_the_first_error():
    fields = retrying(2, fallback=[other("/b"), other("/c"), {"value": "unused"}])
    run = through(fields, n=[LATE, fails("http_503"), fails(), gives("from c")])
    assert [call.args["path"] for call in run.calls("n")] == ["/n", "/n", "/b", "/c"]
    assert (run.body, run.status("n")) == ("from c", "fallback: timeout")


def test_when_every_fallback_fails_the_reason_is_the_last_error():
    run = through({"fallback": [other("/b")]}, n=[LATE, fails("http_410")])
    assert run.status("n") == "error: http_410"


@pytest.mark.parametrize(("value", "body"), [(None, None), ({"id": "{{ input }}"}, {"id": 8})])
def test_a_fallback_value_keeps_the_run_ok(value, body):
    run = through({"fallback": [{"value": value}], "required": True}, 8, n=LATE)
    assert (run.ending.status, run.body) == ("ok", body)


def test_a_template_error_takes_no_fallback():
    run = through({"args": {"path": "/{{ input.id }}"}, "fallback": [{"value": 1}]}, {})
    assert run.status("n") == "error: context_miss"


@pytest.mark.parametrize(
    ("failure", "status", "calls"),
    [
        (fails("connection_error", delivery=Delivery.REFUSED), "fallback: connection_error", 2),
        (fails("http_500"), "error: http_500", 1),
        (LATE, "error: outcome_unknown", 1),
        (LOST, "error: outcome_unknown", 1),
    ],
)
def test_an_unsafe_call_falls_back_only_if_its_backend_did_not_act(failure, status, calls):
    run = through(post(fallback=[other("/spare", method="POST")]), n=[failure, gives("paid")])
    assert (run.status("n"), len(run.calls("n"))) == (status, calls)


def test_an_unsafe_fallback_whose_answer_is_lost_ends_the_list():
    run = through({"fallback": [other("/b", method="POST"), {"value": 0}]}, n=LATE)
    assert run.status("n") == "error: outcome_unknown"


def test_a_lost_worker_costs_a_safe_call_no_attempt():
    run = through(retrying(2), n=[LOST, fails(), LOST, gives("at last")])
    assert (run.body, len(run.calls("n"))) == ("at last", 4)


def test_a_call_that_keeps_losing_its_worker_is_given_up():
    run = through({}, n=LOST)
    assert (run.error.code, len(run.calls("n"))) == ("worker_lost", limits.LOST_WORKERS + 1)


def test_an_unsafe_call_that_its_worker_never_sent_is_made_again():
    unsent = fails(WORKER_LOST.code, delivery=Delivery.REFUSED)
    assert through(post(), n=[unsent, gives("paid")]).body == "paid"


def test_the_idempotency_key_changes_with_the_run_node_and_fallback_but_not_the_attempt():
    graph = loaded(flow("req -> a -> b", a=retrying(2, fallback=[other("/spare")])))

    def keys(request_id):
        run = Run(graph, None, {"a": [fails(), fails(), gives(1)]}, request_id).finish()
        return [call.idempotency_key for call in run.calls("a") + run.calls("b")]

    first, again, *_ = keys("one")
    assert first == again
    assert keys("one") == keys("one")
    assert len({*keys("one"), *keys("two")}) == 6
