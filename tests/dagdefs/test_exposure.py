"""What one flow marks `sensitive` stays so in the flows that it calls, and in its callers."""

import pytest

from tests.dagdefs.driving import drive, linked
from tests.flows import each, flow, node, post, transform

CARD = {"sensitive": ["request.body.card"]}
PLAIN = flow("req -> a -> res")
CALL = node("flow.call", flow="f")


def marks(plan):
    return {".".join(path) for path in plan.inherited}


@pytest.mark.parametrize(
    ("between", "marked"),
    [
        (node("util.delay", ms=1), "request.body.card"),
        (transform({"pan": "{{ input.card }}", "id": "{{ input.id }}"}), "request.body.pan"),
        (post(args={"body": "{{ input.card }}"}), "request.body"),
        (node("merge"), "request.body"),
        (post(args={"body": "{{ input.id }}"}), None),
    ],
)
def test_a_mark_goes_down_with_the_value(between, marked):
    plan = linked(flow("req -> x -> n", x=between, n=CALL, settings=CARD), {"f": PLAIN})
    assert marks(plan.subflow("f").plan) == ({marked} if marked else set())


def test_a_mark_comes_up_with_the_answer_and_goes_down_into_the_next_flow():
    flows = {"f": PLAIN | {"sensitive": ["nodes.a.ssn"]}, "g": PLAIN}
    plan = linked(flow("req -> n -> next", n=CALL, next=node("flow.call", flow="g")), flows)
    assert marks(plan) == {"nodes.n.ssn"}
    assert marks(plan.subflow("g").plan) == {"request.body.ssn"}


def test_a_mark_on_an_answer_goes_down_to_the_flow_that_gives_it():
    plan = linked(flow("req -> n", n=CALL, settings={"sensitive": ["nodes.n.ssn"]}), {"f": PLAIN})
    assert marks(plan.subflow("f").plan) == {"nodes.res.ssn"}


def test_a_flow_that_wraps_its_own_answer_again_and_again_still_links():
    wrapping = flow("req -> res", res={"body": {"a": "{{ input }}", "b": "{{ input }}"}})
    plan = linked(flow("req -> n -> again", n=CALL, again=CALL, settings=CARD), {"f": wrapping})
    assert "nodes.again.a.b.card" in marks(plan)


@pytest.mark.parametrize(("read", "is_masked"), [("item.card", True), ("item.id", False)])
def test_a_batch_is_masked_if_its_calls_read_a_sensitive_value(read, is_masked):
    definition = flow("req -> n", n=each({"args": {"path": f"/{{{{ {read} }}}}"}}), settings=CARD)
    run = drive(definition, [{"id": 1, "card": 4111}])
    assert run.sub_runs[0].graph.plan.is_sensitive == is_masked
