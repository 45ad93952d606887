"""The JSON Schema for flow files agrees with the compiler."""

from pathlib import Path

import jsonschema_rs
import pytest

from dagdefs.file_schema import flow_file_schema
from dagdefs.reading import read_document
from tests.dagdefs.driving import ADAPTERS, BUILT_IN, compiled, problems
from tests.dagdefs.samples import EVERY_TYPE
from tests.flows import decision, flow, node
from tracewalk.definitions import load_adapters, profiles

EXAMPLES = Path(__file__).parents[2] / "examples"
GOOD = flow("req -> a -> res")


def faults(definition, adapters=ADAPTERS):
    """Where each one is."""
    validator = jsonschema_rs.validator_for(flow_file_schema(BUILT_IN, adapters))
    return {".".join(map(str, it.instance_path)) for it in validator.iter_errors(definition)}


def with_node(fields):
    return flow("req -> a", a=fields)


def test_it_is_a_valid_schema():
    jsonschema_rs.meta.validate(flow_file_schema(BUILT_IN, ADAPTERS))


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("flows/*.yaml")), ids=lambda it: it.stem)
def test_an_example_fits_with_its_adapters_and_without(path):
    definition = read_document(path.read_bytes()).value
    assert faults(definition, profiles(load_adapters(EXAMPLES / "adapters.yaml"))) == set()
    assert faults(definition, None) == set()


@pytest.mark.parametrize(
    "definition",
    [EVERY_TYPE, with_node({"label": 2031, "args": {"headers": {"X-Page": 2, "X-Dry": True}}})],
)
def test_what_compiles_fits(definition):
    compiled(definition)
    assert faults(definition) == faults(definition, None) == set()


@pytest.mark.parametrize(
    ("definition", "place"),
    [
        ({"connections": []}, ""),
        (GOOD | {"mode": "quick"}, "mode"),
        (GOOD | {"timeout": 5}, ""),
        (GOOD | {"connections": [{"from": "req"}]}, "connections.0"),
        (with_node(node("slott")), "nodes.1.type"),
        (with_node(node("transform")), "nodes.1"),
        (with_node(decision("tier", "equals", "gold")), "nodes.1.operator"),
        (with_node({"retry": {"attempts": 0}}), "nodes.1.retry.attempts"),
        (with_node({"adapter": "Backnd"}), "nodes.1.adapter"),
        (with_node({"args": {"method": "FETCH"}}), "nodes.1.args.method"),
        (with_node({"adapter": "Reports", "args": {"path": "/a"}}), "nodes.1.args"),
        (with_node({"fallback": [{"adapter": "Scoring", "args": {}}]}), "nodes.1.fallback.0.args"),
    ],
)
def test_a_wrong_file_is_faulted_where_it_is_wrong(definition, place):
    assert problems(definition)
    assert faults(definition) == {place}


def test_without_adapters_args_must_fit_some_kind():
    assert faults(with_node({"adapter": "Any", "args": {"query": "select 1"}}), None) == set()
    assert faults(with_node({"adapter": "Any", "args": {"pth": "/"}}), None) == {"nodes.1.args"}
