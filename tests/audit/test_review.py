"""A record can be well sealed and still be wrong, so the verifier judges each predicate again."""

import json

import pytest

from dagdefs.review import Contradiction, predicates_in, review
from dagdefs.trace import Trace
from tests.flows import decision, flow, node, predicate
from tests.servers.product import running_product

CASES = [
    {"port": "low", "operator": "lt", "value": 5},
    {"port": "high", "operator": "gte", "value": 5},
]
JUDGED = flow(
    "req -> d",
    "req -> s",
    "req -> f",
    "req -> g -> catch",
    "req -> miss.yes -> catch",
    d=decision("tier", "in", "gold, premium"),
    s=node("router.switch", field_path="n", cases=CASES),
    f=node("router.filter", all=[predicate("n", "gt", 1), {"not": predicate("tier", "present")}]),
    g=node("util.guard", **predicate("n", "lte", "{{ request.body.most }}")),
    miss=decision("gone", "gt", 1.5),
    catch=node("router.try"),
)


@pytest.fixture(scope="module")
async def ran(temporal_address, tmp_path_factory):
    async with running_product(temporal_address, tmp_path_factory.mktemp("review"), {}) as product:
        _, trace = await product.run(JUDGED, {"tier": "basic", "n": 7, "most": 6})
        plan = (await product.services.runnables.get("example", 1)).plan
        return json.dumps(trace), predicates_in(plan.definition)


def test_each_kind_of_predicate_is_judged_again_and_told_in_words(ran):
    findings = review(Trace.model_validate_json(ran[0]), ran[1])
    assert {it.node_id: (it.why, it.withheld) for it in findings} == {
        "d": ("Took no: tier was basic, not one of gold, premium.", None),
        "s": ("Took high: n was 7, at least 5.", None),
        "f": ("Dropped its input: tier was basic.", None),
        "g": ("Failed: n was 7, above 6.", None),
        "miss": ("Failed with context_miss: `gone` is missing.", None),
    }


@pytest.mark.parametrize(
    ("true", "false", "words"),
    [
        ('"d": "no"', '"d": "yes"', "`d` gave yes, but its evidence gives no"),
        ('"s": "high"', '"s": "low"', "`s` gave low, but its evidence gives high"),
        ('"value": 6', '"value": 8', "`g` gave no, but its evidence gives yes"),
        ('"found": null', '"found": 2', "`miss` gave context_miss"),
        ('"value": "gold, premium"', '"value": "gold"', "`value` in `d`'s evidence"),
        ('"operator": "in"', '"operator": "eq"', "`operator` in `d`'s evidence"),
        ('"field_path": "gone"', '"field_path": "n"', "`field_path` in `miss`'s evidence"),
        ('"value": 1, "holds": true', '"value": 1, "holds": false', "`f`'s evidence has the wrong"),
        ('"all": ', '"any": ', "evidence of `f` is not for its predicate"),
    ],
)
def test_a_record_that_contradicts_its_evidence_or_definition_is_named(ran, true, false, words):
    assert true in ran[0]
    with pytest.raises(Contradiction, match=words):
        list(review(Trace.model_validate_json(ran[0].replace(true, false)), ran[1]))
