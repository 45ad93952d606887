import copy

import pytest

from tests.dagdefs.driving import drive, gives
from tests.flows import flow


def merged(strategy, a, b, c):
    """The inputs arrive in the reverse of the order of their connections."""
    paths = ["req -> a -> m", "req -> b -> m", "req -> c -> m -> res"]
    definition = flow(*paths, m={"strategy": strategy}, b={"name": "second"})
    return drive(definition, a=gives(a, 30), b=gives(b, 20), c=gives(c, 10))


def test_keyed_goes_by_slot_name_in_the_order_of_the_connections():
    assert list(merged("keyed", 1, None, 3).body.items()) == [("a", 1), ("second", None), ("c", 3)]


def test_concat_goes_by_the_order_of_the_connections():
    assert merged("concat", [1, [2]], [], [3]).body == [1, [2], 3]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([{"x": 1, "y": 1}, {"y": 2}, {"z": 3}], {"x": 1, "y": 2, "z": 3}),
        ([[1], [2], [3]], [3]),
        ([{"x": 1}, {"y": 2}, None], None),
        ([{"x": 1}, 0, {"z": 3}], {"z": 3}),
        ([0, {"y": 2}, {"z": 3}], {"y": 2, "z": 3}),
    ],
)
def test_deep_joins_objects_and_otherwise_lets_the_later_win(values, expected):
    inputs = [{"it": value} for value in values]
    untouched = copy.deepcopy(inputs)
    assert merged("deep", *inputs).body == {"it": expected}
    assert inputs == untouched


@pytest.mark.parametrize(("strategy", "fits"), [("deep", {}), ("concat", [])])
def test_an_input_of_the_wrong_type_is_named(strategy, fits):
    error = merged(strategy, fits, "text", fits).error
    assert (error.code, error.node_id) == ("type_mismatch", "m")
    assert "`second` gave string" in error.message
