from collections import Counter

import pytest

from dagdefs import limits
from dagdefs.trace import RunStatus, Tally
from tests.dagdefs.driving import drive, fails, gives, node_problem, start, through
from tests.flows import each, flow, node, post, transform

DOUBLE = flow("req -> t -> res", t=transform("{{ multiply(input, `2`) }}"))


def starts(run):
    return Counter(at for at, _ in run.all_calls)


def test_results_are_in_the_order_of_the_list_whichever_comes_first():
    scripts = {"n[0]": gives("slow", ms=50), "n[1]": gives("quick", ms=1)}
    run = through(each(), ["a", "b"], **scripts)
    assert run.body == ["slow", "quick"]
    assert [call.args["path"] for _, call in run.all_calls] == ["/each/a", "/each/b"]
    assert run.outcomes["n"].tally == Tally(total=2, ok=2)


def test_templates_read_the_item_its_index_and_the_rest_of_the_run():
    call = {"args": {"path": "/{{ nodes.a }}/{{ request.body.id }}/{{ index }}/{{ item.sku }}"}}
    definition = flow("req -> a -> n", n=each(call, items="{{ request.body.lines }}"))
    run = drive(definition, {"id": 7, "lines": [{"sku": "x y"}]})
    assert run.all_calls[-1][1].args["path"] == "/a/7/0/x%20y"


def test_no_more_items_than_the_concurrency_are_in_progress():
    assert starts(through(each(concurrency=3), list(range(7)))) == {0: 3, 10: 3, 20: 1}


def test_an_empty_list_starts_no_sub_run():
    run = through(each(), [])
    assert (run.body, run.sub_runs) == ([], [])


def test_a_long_list_takes_a_sub_run_for_each_batch_and_not_for_each_call():
    count = 2 * limits.BATCH_ITEMS + 1
    run = through(each(post()), list(range(count)))
    assert run.body == [f"n[{index}]" for index in range(count)]
    assert len(run.sub_runs) == 3
    assert len({call.idempotency_key for _, call in run.all_calls}) == count


def test_a_tolerated_failure_stands_in_its_place():
    run = through(each(tolerate=2), ["a", "b", None], **{"n[0]": fails()})
    assert [it if isinstance(it, str) else it["error"]["code"] for it in run.body] == [
        "http_500",
        "n[1]",
        "template_error",
    ]
    assert run.outcomes["n"].tally == Tally(total=3, ok=1, failed=2)


def test_one_failure_too_many_starts_no_more_items():
    scripts = {"n[0]": fails(), "n[2]": fails("http_401")}
    run = through(each(tolerate=1, concurrency=1), list(range(9)), **scripts)
    assert len(run.all_calls) == 3
    assert (run.error.node_id, run.error.code) == ("n", "http_500")
    assert run.error.message.startswith("2 of 9 items failed, and 1 may. `n[0]` ended with")


def test_failures_are_counted_across_batches():
    scripts = {"n[0]": fails(), f"n[{limits.BATCH_ITEMS}]": fails()}
    items = list(range(limits.BATCH_ITEMS + 1))
    assert through(each(tolerate=1), items, **scripts).status("n") == "error: http_500"
    assert through(each(tolerate=2), items, **scripts).status("n") == "ok"


def test_an_item_is_retried_as_a_call_is():
    run = through(each({"retry": {"attempts": 2}}), ["a"], **{"n[0]": [fails(), gives(1)]})
    assert (run.body, starts(run)) == ([1], {0: 1, 210: 1})


def test_a_flow_runs_for_each_item():
    assert through(each(flow="double"), [1, 2], flows={"double": DOUBLE}).body == [2, 4]


def test_cancelling_lets_the_writes_in_flight_finish_and_starts_no_more():
    run = start(flow("req -> n", n=each(post(), concurrency=2)), list(range(9))).until(15)
    run.scheduler.stop(RunStatus.CANCELLED)
    assert run.finish().status("n") == "cancelled: cancelled"
    assert (len(run.all_calls), run.outcomes["n"].tally.ok) == (4, 4)


@pytest.mark.parametrize(
    ("body", "code"), [({"a": 1}, "type_mismatch"), ([0] * (limits.ITEMS + 1), "too_large")]
)
def test_what_is_not_a_list_within_the_limit_calls_nothing(body, code):
    run = through(each(), body)
    assert (run.error.code, run.all_calls) == (code, [])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (node("flow.foreach"), "either `call` or `flow`"),
        (each(input=1), "is for a `flow`"),
        (each(items="a, b"), "a list as its `items`"),
        (each(items="{{ item }}"), "exists only in the `call` or `input` of a for-each"),
        (transform("{{ index }}"), "exists only in the `call` or `input` of a for-each"),
        (each({"args": {"path": "/{{ result }}"}}), "exists only in a `compensate`"),
        (each(post(retry={"attempts": 2})), "not safe to repeat"),
        (each({"adapter": "Nowhere"}), "unknown adapter `Nowhere`"),
        (each({"args": {"path": "/{{ nodes.gone }}"}}), "`gone`, which does not exist"),
    ],
)
def test_a_mistake_is_refused_at_publish(fields, words):
    assert words in node_problem(fields).message
