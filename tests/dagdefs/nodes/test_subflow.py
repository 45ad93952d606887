import pytest

from dagdefs import limits
from dagdefs.errors import InvalidDefinition
from dagdefs.trace import RunStatus
from tests.dagdefs.driving import drive, fails, linked, problem, start, through
from tests.flows import flow, node, post, predicate

ECHO = flow("req -> res")
PAY = flow("req -> charge -> res", charge=post())


def calling(name, **fields):
    return node("flow.call", flow=name, **fields)


@pytest.mark.parametrize(
    ("fields", "given"), [({}, {"a": 1}), ({"input": "{{ input.a }}"}, 1), ({"input": None}, None)]
)
def test_the_flow_gets_the_input_and_gives_its_response(fields, given):
    assert through(calling("echo", **fields), {"a": 1}, flows={"echo": ECHO}).body == given


def test_two_calls_of_one_flow_send_different_idempotency_keys():
    run = drive(flow("req -> a -> b", a=calling("pay"), b=calling("pay")), flows={"pay": PAY})
    assert len({call.idempotency_key for _, call in run.all_calls}) == 2


def test_its_failure_keeps_its_code_and_can_be_caught():
    definition = flow("req -> n -> t.error -> res", n=calling("pay"), t=node("router.try"))
    assert drive(definition, flows={"pay": PAY}, charge=fails("http_402")).body == {
        "node_id": "n",
        "code": "http_402",
        "message": "The flow `pay` ended at `charge` with http_402. It gave http_402.",
    }


def test_the_message_of_a_flow_with_sensitive_values_is_not_passed_up():
    guard = node("util.guard", **predicate("card", "absent"), message="No {{ input.card }}")
    strict = flow("req -> g", g=guard, settings={"sensitive": ["request.body.card"]})
    assert "4111" not in through(calling("f"), {"card": 4111}, flows={"f": strict}).error.message


def test_an_error_status_fails_the_node_as_a_backends_would():
    refusing = flow("req -> res", res={"status": 409})
    assert through(calling("f"), flows={"f": refusing}).error.code == "http_409"


def test_an_input_that_does_not_fit_starts_no_sub_run():
    strict = ECHO | {"input_schema": {"type": "object"}}
    run = through(calling("f"), 5, flows={"f": strict})
    assert (run.error.code, run.sub_runs) == ("invalid_input", [])


def test_a_cancel_passes_down_through_every_level():
    flows = {"middle": flow("req -> n", n=calling("slow"))}
    flows["slow"] = flow("req -> w", w=node("wait.signal"))
    run = start(flow("req -> n", n=calling("middle")), flows=flows).until(0)
    run.scheduler.stop(RunStatus.CANCELLED)
    assert run.finish().sub_runs[0].sub_runs[0].status("w") == "cancelled: cancelled"
    assert (run.ending.status, run.now) == (RunStatus.CANCELLED, 0)


def test_a_failure_elsewhere_does_not_wait_for_the_sub_run():
    flows = {"slow": flow("req -> w", w=node("wait.signal"))}
    run = drive(flow("req -> n", "req -> a", n=calling("slow")), flows=flows, a=fails())
    assert (run.error.node_id, run.status("n"), run.now) == ("a", "cancelled: run_failed", 10)


def test_a_flow_that_calls_itself_is_refused_without_the_store():
    assert problem(flow("req -> n", n=calling("me")), name="me").code == "recursive_flow"


def chain(length):
    flows = {f"f{n}": flow("req -> n", n=calling(f"f{n + 1}")) for n in range(length)}
    return flows | {f"f{length}": ECHO}


@pytest.mark.parametrize(
    ("flows", "code", "words"),
    [
        ({}, "unknown_flow", "`f0` is not published"),
        (
            chain(1) | {"f1": flow("req -> n", n=calling("f0"))},
            "recursive_flow",
            "`f0` calls `f1` calls `f0`.",
        ),
        (chain(limits.SUBFLOW_DEPTH), "invalid_definition", "nested over the limit"),
    ],
)
def test_linking_names_the_calls_that_are_at_fault(flows, code, words):
    with pytest.raises(InvalidDefinition, match=words) as refusal:
        linked(flow("req -> n", n=calling("f0")), flows)
    assert [(it.code, it.node_ids) for it in refusal.value.problems] == [(code, ("n",))]


def test_a_sub_run_carries_only_the_flows_that_it_reaches():
    definition = flow("req -> a -> b", a=calling("f0"), b=calling("pay"))
    plan = linked(definition, chain(2) | {"pay": PAY})
    assert list(plan.subflow("f0").plan.subflows) == ["f1", "f2"]
