import pytest

from dagdefs import limits
from dagdefs.calls import Delivery
from dagdefs.trace import RunStatus
from tests.dagdefs.driving import drive, fails, gives, start
from tests.flows import each, flow, node, other, post, undone

LOST = fails("timeout", delivery=Delivery.UNKNOWN)
REFUSED = fails("connection_error", delivery=Delivery.REFUSED)
ORDER = flow(
    "req -> hold -> charge -> ship -> res",
    hold=undone("/release"),
    charge=undone("/refund"),
    ship=post(),
)


def paths(run):
    return [call.args["path"] for _, call in run.all_calls]


def test_a_run_that_succeeds_undoes_nothing():
    assert paths(drive(ORDER)) == ["/hold", "/charge", "/ship"]


def test_finished_calls_are_undone_last_first_with_their_results():
    run = drive(ORDER, ship=fails(), charge=gives({"id": "ch_1"}))
    assert [(at, it.args["path"], it.args["body"]) for at, it in run.all_calls[3:]] == [
        (30, "/refund", {"id": "ch_1"}),
        (40, "/release", "hold"),
    ]
    assert (run.error.node_id, run.compensations) == ("ship", {"charge": "ok", "hold": "ok"})
    assert len({call.idempotency_key for _, call in run.all_calls}) == 5


def test_a_call_that_failed_is_not_undone():
    assert drive(ORDER, charge=fails("http_402")).compensations == {"hold": "ok"}


@pytest.mark.parametrize("answer", [LOST, fails("invalid_response")])
def test_a_call_that_may_have_acted_is_not_undone_but_stays_visible(answer):
    run = drive(ORDER, charge=answer)
    assert run.compensations == {"charge": "unknown", "hold": "ok"}
    assert "/refund" not in paths(run)


def test_a_retry_that_succeeds_ends_the_doubt():
    retried = undone("/refund", idempotent=True, retry={"attempts": 2})
    run = drive(flow("req -> a -> b", a=retried), a=[LOST, gives(1)], b=fails())
    assert run.compensations == {"a": "ok"}


def test_a_write_in_flight_at_a_cancel_finishes_and_is_undone():
    run = start(ORDER).until(15)
    run.scheduler.stop(RunStatus.CANCELLED)
    assert paths(run.finish()) == ["/hold", "/charge", "/refund", "/release"]
    assert run.ending.status is RunStatus.CANCELLED


def test_a_failure_that_is_caught_undoes_nothing():
    definition = flow("req -> a -> b -> t.error -> res", a=undone("/x"), t=node("router.try"))
    assert drive(definition, b=fails()).compensations == {}


@pytest.mark.parametrize(
    ("script", "status", "refunds"),
    [([REFUSED, REFUSED, gives(1)], "ok", 3), (REFUSED, "failed", 8), (LOST, "failed", 1)],
)
def test_a_compensation_is_retried_while_that_is_safe_and_never_stops_the_rest(
    script, status, refunds
):
    run = drive(ORDER, ship=fails(), **{"undo:charge": script})
    assert run.compensations == {"charge": status, "hold": "ok"}
    assert paths(run)[3:] == [*["/refund"] * refunds, "/release"]


def test_a_fault_in_a_compensations_template_fails_only_the_compensation():
    definition = flow("req -> a -> b", a=undone("/refund/{{ result.id }}"))
    assert drive(definition).ending.status is RunStatus.OK
    run = drive(definition, b=fails())
    assert run.compensations == {"a": "failed"}
    assert run.sub_runs[0].status("a") == "error: context_miss"


def test_the_fallback_that_answered_is_the_one_that_is_undone():
    spare = undone("/spare-refund") | other("/spare", method="POST")
    slot = undone("/refund", fallback=[spare, {"value": None}])
    definition = flow("req -> a -> b", a=slot)
    assert paths(drive(definition, a=[REFUSED, gives(1)], b=fails()))[-1] == "/spare-refund"
    assert drive(definition, a=REFUSED, b=fails()).compensations == {}


def test_the_finished_items_of_a_for_each_that_failed_are_undone():
    definition = flow("req -> n", n=each(undone("/undo/{{ item }}"), concurrency=1))
    run = drive(definition, ["a", "b", "c", "d"], **{"n[2]": fails()})
    assert paths(run) == ["/each/a", "/each/b", "/each/c", "/undo/b", "/undo/a"]


def test_an_item_whose_result_its_batch_has_no_room_for_is_in_doubt():
    huge = gives(1, size=limits.RUN_BYTES)
    run = drive(flow("req -> n", n=each(undone("/undo"))), [1], **{"n[0]": huge})
    assert (run.error.code, run.compensations) == ("too_large", {"n": "unknown"})


def test_an_item_in_doubt_is_visible_only_where_it_would_be_undone():
    for call, seen in ((undone("/undo"), {"n": "unknown"}), (post(), {})):
        assert drive(flow("req -> n", n=each(call)), [1], **{"n[0]": LOST}).compensations == seen


@pytest.mark.parametrize("caller", [node("flow.call", flow="order"), each(flow="order")])
def test_a_sub_flow_that_succeeded_is_undone_with_its_parent(caller):
    run = drive(flow("req -> n -> last", n=caller), [1], flows={"order": ORDER}, last=fails())
    assert paths(run)[-3:] == ["/last", "/refund", "/release"]
    assert run.compensations == {"n": "ok"}


def test_a_sub_flow_that_fails_undoes_itself_once_and_before_its_parent():
    definition = flow("req -> a -> n", a=undone("/undo-a"), n=node("flow.call", flow="order"))
    run = drive(definition, flows={"order": ORDER}, ship=fails(), **{"undo:hold": LOST})
    assert paths(run)[-4:] == ["/ship", "/refund", "/release", "/undo-a"]
    assert run.compensations == {"n": "unknown", "a": "ok"}


def test_room_is_kept_for_each_batch_that_is_owed_or_in_flight(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ITEMS", 10)
    items = each(undone("/y"), items=[0] * 25)
    run = start(flow("req -> a -> n -> b", a=undone("/x"), n=items))
    room = [run.until(ms).scheduler.events_to_undo() for ms in (0, 10, 20, 30, 40)]
    assert room == [batches * limits.UNDO_EVENTS for batches in (1, 2, 3, 4, 4)]
