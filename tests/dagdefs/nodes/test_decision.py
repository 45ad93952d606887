import pytest

from tests.dagdefs.driving import drive
from tests.flows import decision, flow, node, transform

TARGETS = {
    "slot": {},
    "adapter": node("adapter"),
    "transform": transform(1),
    "merge": node("merge"),
    "response": node("response"),
}


@pytest.mark.parametrize("target", TARGETS.values(), ids=TARGETS)
@pytest.mark.parametrize(("tier", "taken", "untaken"), [("gold", "y", "n"), ("tin", "n", "y")])
def test_either_branch_may_lead_to_each_kind_of_node(target, tier, taken, untaken):
    paths = ["req -> d", "d.yes -> y", "d.no -> n"]
    run = drive(flow(*paths, d=decision("tier", "eq", "gold"), y=target, n=target), {"tier": tier})
    assert (run.status(taken), run.status(untaken)) == ("ok", "skipped: branch_not_taken")
