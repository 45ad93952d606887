from dagdefs import limits
from dagdefs.plan_cache import graph_of
from tests.dagdefs.driving import compiled
from tests.flows import flow, transform


def packed(value):
    return compiled(flow("req -> t -> res", t=transform(value))).packed


def test_hundreds_of_small_flows_stay_loaded():
    plans = [packed(n) for n in range(300)]
    graphs = [graph_of(plan) for plan in plans]
    assert all(graph_of(plan) is graph for plan, graph in zip(plans, graphs, strict=True))


def test_a_plan_of_any_size_is_kept_but_large_ones_do_not_pile_up():
    first, *others = [packed(letter * 3 * limits.MIB) for letter in "abc"]
    graph = graph_of(first)
    assert graph_of(first) is graph
    for plan in others:
        graph_of(plan)
    assert graph_of(first) is not graph
