import json

import pytest

from dagdefs.calls import AdapterProfile
from dagdefs.plan import Plan
from dagdefs.trace import Request
from dagdefs.values import dump_json
from dagdefs.warnings import warnings_about
from dagdefs.writing import write_yaml
from tests.dagdefs.driving import BUILT_IN, Run, compiled, drive, fails, gives, start
from tests.dagdefs.samples import EVERY_TYPE
from tests.flows import decision, flow, node, transform


def test_a_node_s_layer_is_its_longest_way_from_the_request():
    plan = compiled(flow("req -> a -> b -> m", "req -> c -> m", "req -> e", "b ~> e"))
    assert plan.layers == (("req",), ("a", "c"), ("b",), ("m", "e"))


@pytest.mark.parametrize(
    ("paths", "layers"),
    [
        (["b -> res", "a -> b", "req -> a"], "req, a, b, res"),
        (["req -> a -> m -> res", "req -> b -> m"], "req, a b, m, res"),
        (["req -> a -> m -> n", "req -> b -> m", "b -> c -> n"], "req, a b, c m, n"),
    ],
    ids=["a line written backwards", "a diamond", "two merges"],
)
def test_layers_follow_the_connections(paths, layers):
    plan = compiled(flow(*paths, **({"n": node("merge")} if "n" in layers else {})))
    assert ", ".join(" ".join(sorted(layer)) for layer in plan.layers) == layers


def test_a_plan_holds_only_the_adapters_and_headers_that_it_names():
    plan = compiled(EVERY_TYPE)
    assert plan.adapters.keys() == {"Backend", "Reports", "Scoring"}
    assert (plan.headers, plan.waits) == (("x-shop",), 8)


@pytest.mark.parametrize("units", [1, 3, 10, 0])
def test_a_plan_behaves_the_same_after_it_is_stored(units):
    plan = compiled(EVERY_TYPE)
    stored = Plan.model_validate_json(plan.packed)
    request = Request(body={"sku": "k9", "units": units})
    fresh, later = (
        Run(BUILT_IN.load(it), request, {"stock": [fails(), gives(4)]}).finish()
        for it in (plan, stored)
    )
    assert (later.log, later.ending) == (fresh.log, fresh.ending)
    assert fresh.ending.status == ("ok" if units else "failed")
    assert (stored.digest, stored.packed) == (plan.digest, plan.packed)


@pytest.mark.parametrize("write", [write_yaml, lambda it: dump_json(it).decode()])
@pytest.mark.parametrize(
    "definition",
    [
        EVERY_TYPE,
        flow("req -> d", d=decision("rate", "in", [1e-5, 1e-7, 1e22])),
        json.dumps(
            flow("req -> d", "req -> t", d=decision("v", "eq", 0.25), t=transform([0.25]))
        ).replace("0.25", "0.250"),
    ],
    ids=["every type", "exponents", "trailing zeros"],
)
def test_a_fetched_definition_publishes_as_unchanged(definition, write):
    plan = compiled(definition, name="again")
    assert compiled(write(plan.definition.as_written()), name="again").digest == plan.digest


def test_the_digest_follows_the_content():
    one, two = (compiled(flow("req -> t", t=transform(value))).digest for value in (1, 2))
    assert one != two


def test_rebinding_takes_an_adapter_s_new_facts_unless_its_kind_changed():
    now = {"Reports": AdapterProfile(kind="sql"), "Backend": AdapterProfile(kind="sql")}
    plan = Plan.model_validate_json(compiled(EVERY_TYPE).rebound(now).packed)
    assert not plan.adapters["Reports"].read_only
    assert (plan.adapters["Backend"].kind, plan.adapters["Scoring"].kind) == ("http", "activity")


def test_only_a_flow_without_a_response_is_warned_of_it():
    assert [it.code for it in warnings_about(compiled(flow("req -> a")))] == ["no_response"]
    assert warnings_about(compiled(flow("req -> res"))) == []


def test_a_business_key_is_known_once_the_node_that_it_reads_has_run():
    definition = flow("req -> a", settings={"business_key": "order-{{ nodes.a.id }}"})
    run = start(definition, a=gives({"id": 41})).until(0)
    assert run.scheduler.ledger.business_key() is None
    assert run.finish().scheduler.ledger.business_key() == "order-41"


@pytest.mark.parametrize(
    ("body", "key"),
    [({}, None), ({"id": ""}, None), ({"id": "a\0b"}, "ab"), ({"id": "x" * 300}, "x" * 255)],
    ids=["missing", "empty", "nul", "long"],
)
def test_an_awkward_business_key_never_fails_the_run(body, key):
    run = drive(flow("req -> res", settings={"business_key": "{{ request.body.id }}"}), body)
    assert (run.ending.status, run.scheduler.ledger.business_key()) == ("ok", key)
