import warnings

import jsonschema_rs
import pytest

from dagdefs.catalog import describe_catalog
from dagdefs.errors import FlowError, InvalidDefinition
from dagdefs.kinds.args import Args
from dagdefs.nodes.contract import ANY_NAME, Node, PortType, Result, Sleep
from dagdefs.nodes.merge import Merge
from dagdefs.registry import Registry
from tests.dagdefs.driving import ADAPTERS, BUILT_IN, as_file, drive, problem, through
from tests.dagdefs.samples import EVERY_TYPE
from tests.flows import flow, node, transform


class Double(Node):
    """Doubles a number."""

    type_name = "math.double"
    accepts = PortType.NUMBER

    def run(self, scope):
        return Result(scope.input * 2)


class ByName(Node):
    type_name = "router.by_name"
    ports = {ANY_NAME: PortType.ANY}

    def run(self, scope):
        return Result(scope.input, scope.input)


def with_plugin(declared):
    registry = Registry()
    registry.register(declared)
    return registry


def test_a_registered_type_is_found_listed_and_run():
    registry = with_plugin(Double)
    assert registry.has("math.double")
    assert registry.get("math.double") is Double
    assert {Double, Merge} <= set(registry.list())
    assert through(node("math.double"), 21, registry=registry).body == 42
    assert not Registry().has("math.double")


def test_a_name_cannot_be_taken_twice():
    class Mine(Node):
        type_name = "merge"

    class MyHttp(Args):
        kind = "http"

    for declared in (Mine, MyHttp):
        with pytest.raises(ValueError, match="registered already"):
            Registry().register(declared)


def test_a_plugin_s_port_type_is_checked_at_publish_and_in_the_run():
    registry = with_plugin(Double)
    text_in = flow("req -> t -> n", t=transform("two"), n=node("math.double"))
    assert problem(text_in, registry=registry).code == "port_type_mismatch"
    assert through(node("math.double"), "two", registry=registry).error.code == "type_mismatch"


def test_a_wildcard_port_stands_for_any_name():
    definition = flow("req -> r", "r.left -> a", "r.right -> b", r=node("router.by_name"))
    assert drive(definition, "right", registry=with_plugin(ByName)).called == {"b"}


def raises(scope):
    raise KeyError("a secret")


def fails_with_odd_evidence(scope):
    raise FlowError("odd", "It failed.", ["a list"])


def sleeps_backwards(scope):
    yield Sleep(-1)


@pytest.mark.parametrize(
    "behaviour",
    [
        raises,
        fails_with_odd_evidence,
        sleeps_backwards,
        lambda _: Result({1, 2}),
        lambda _: Result(1, "side"),
        lambda _: Result(1, evidence=["a list"]),
        lambda _: Result(1, message=7),
        lambda _: 1,
    ],
)
def test_a_faulty_plugin_fails_its_node_and_tells_the_caller_no_more(behaviour):
    class Faulty(Node):
        type_name = "faulty"

        def run(self, scope):
            return behaviour(scope)

    error = through(node("faulty"), registry=with_plugin(Faulty)).error
    assert (error.code, error.node_id) == ("internal_error", "n")
    assert "secret" not in error.message


def test_without_an_adapters_file_templates_are_still_checked():
    def slot(path):
        return as_file(flow("req -> a", a={"adapter": "Anything", "args": {"path": path}}))

    assert BUILT_IN.compile(slot("/{{ input.id }}"), None).waits == 1
    with pytest.raises(InvalidDefinition, match="`ghost`"):
        BUILT_IN.compile(slot("/{{ nodes.ghost }}"), None)


def test_the_catalog_describes_a_plugin_and_names_the_adapters():
    catalog = describe_catalog(with_plugin(Double), ADAPTERS)
    entry = catalog.node_types[-1]
    assert (entry.type, entry.description) == ("math.double", "Doubles a number.")
    assert (entry.category, entry.accepts, entry.ports) == ("plugin", "number", {"out": "any"})
    assert {it.name: it.kind for it in catalog.adapters}["Reports"] == "sql"


def test_the_catalog_s_schemas_take_real_nodes_and_refuse_unknown_fields():
    with warnings.catch_warnings(action="error"):
        catalog = describe_catalog(BUILT_IN, ADAPTERS)
    schemas = {it.type: it.fields for it in catalog.node_types}
    args = {it.kind: it.args for it in catalog.adapter_kinds}
    assert schemas.keys() - {it["type"] for it in EVERY_TYPE["nodes"]} == {"source"}
    for written in EVERY_TYPE["nodes"]:
        assert jsonschema_rs.is_valid(schemas[written["type"]], written)
        assert not jsonschema_rs.is_valid(schemas[written["type"]], written | {"typo": 1})
        if "adapter" in written:
            assert jsonschema_rs.is_valid(args[ADAPTERS[written["adapter"]].kind], written["args"])
    assert all(jsonschema_rs.is_valid(catalog.connection, it) for it in EVERY_TYPE["connections"])
