from dagdefs.record import RunRecord
from dagdefs.trace import Echo, NodeData, Request
from tests.dagdefs.driving import compiled
from tests.flows import flow


def test_each_node_s_values_are_found_by_following_its_echoes():
    data = {
        "req": NodeData(echo=Echo.INPUT),
        "a": NodeData(inputs={"req": "req"}, output=7, echo=Echo.REPLY),
        "m": NodeData(inputs={"stock": "a"}, echo=Echo.KEYED_INPUTS),
    }
    plan = compiled(flow("req -> a -> m"))
    record = RunRecord("execution", plan, Request(body="in"), None, None, data)
    assert record.values() == {"req": ("in", "in"), "a": ("in", 7), "m": (7, {"stock": 7})}
