import pytest

from tests.flows import decision, flow, node, predicate
from tests.trials.trying import archived, faults, idle, judged

PRICED = {"output_schema": {"required": ["price"], "properties": {"price": {"type": "number"}}}}
BREAKS = "the answer breaks `output_schema`"


def test_a_case_fails_on_an_answer_that_breaks_the_schema():
    echo = flow("req -> res", settings=PRICED)
    assert faults(echo, request={"body": {"price": 5}}) == []
    assert faults(echo, request={"body": {"price": "5"}}) == [
        'The answer breaks `output_schema`: at `body.price`, the value is not of type "number".'
    ]


@pytest.mark.parametrize(
    "definition",
    [
        flow("req -> res", res={"status": 404}),
        flow("req -> res", res={"status": 204}),
        flow("req -> m"),
        flow(
            "req -> f -> a -> m",
            "req -> m -> res",
            f=node("router.filter", **predicate("x", "present")),
            a={"required": True},
        ),
    ],
)
def test_only_a_whole_answer_with_a_2xx_body_is_held_to_it(definition):
    assert faults(definition | PRICED, request={"body": {}}) == []


@pytest.mark.parametrize("simulated", [lambda it: it, idle])
@pytest.mark.parametrize("before", [{}, PRICED])
def test_a_back_test_finds_the_runs_whose_answers_break_it(before, simulated):
    echo = flow("req -> res")
    fits, breaks = (archived(echo | before, request={"body": it}) for it in ({"price": 5}, {}))
    assert judged(simulated(echo | PRICED), fits).change is None
    verdict = judged(simulated(echo | PRICED), breaks)
    assert verdict.change.message == BREAKS
    assert "price" in verdict.detail


def test_a_branch_that_leads_to_such_an_answer_is_told_with_it():
    def version(limit):
        gate, other = decision("price", "gt", limit), {"body": {}}
        return flow("req -> d.no -> res", "d.yes -> res2", d=gate, res2=other, settings=PRICED)

    run = archived(version(10), request={"body": {"price": 5}})
    assert judged(version(1), run).change.message == f"`d` takes yes, not no, and {BREAKS}"
