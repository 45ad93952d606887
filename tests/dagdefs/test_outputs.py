"""A node's output is written once, and nothing below it can change it."""

import copy

import pytest

from tests.dagdefs.driving import drive, gives
from tests.flows import flow, node, transform

SHARED = {"list": [3, [1], 2], "map": {"k": 1}, "rows": [{"n": 2}, {"n": 1}]}


@pytest.mark.parametrize(
    "reader",
    [
        node("merge", strategy="deep"),
        transform("{{ merge(nodes.a.map, nodes.b.map) }}"),
        transform("{{ reverse(sort(nodes.a.list[])) }}"),
        transform("{{ sort_by(nodes.a.rows, &n) }}"),
    ],
)
def test_an_output_is_the_same_after_another_node_has_worked_on_it(reader):
    paths = ["req -> a -> reader -> after -> res", "req -> b -> reader"]
    definition = flow(*paths, reader=reader, after=transform("{{ nodes.a }}"))
    run = drive(definition, a=gives(copy.deepcopy(SHARED)), b=gives({"map": {"k": 2}, "list": []}))
    assert run.body == SHARED
