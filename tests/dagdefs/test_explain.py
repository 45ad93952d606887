from datetime import UTC, datetime

import pytest

from dagdefs.explain import Explainer
from dagdefs.trace import Attempt, NodeTrace, RunStatus, Trace
from tests.dagdefs.driving import drive, fails, gives, start
from tests.flows import decision, flow, node, predicate

NOON = datetime(2031, 4, 9, 12, tzinfo=UTC)


def explained(run):
    outcomes = {it.node_id: it for _, it in run.log if hasattr(it, "status")}
    told = {"status", "reason", "caused_by", "message", "evidence"}
    nodes = [
        NodeTrace(
            node_id=name,
            type=vertex.node.type,
            layer=vertex.layer,
            attempts=[Attempt(started_at=NOON) for _ in run.calls(name)],
            **{it: getattr(outcomes[name], it) for it in told}
            if name in outcomes
            else {"status": "pending"},
        )
        for name, vertex in run.graph.by_id.items()
    ]
    ending = run.scheduler.ending()
    trace = Trace(
        request_id="run-1",
        flow="test",
        version=1,
        status=ending.status if ending else "running",
        started_at=NOON,
        total_ms=run.now,
        branch_taken={name: it.port for name, it in outcomes.items() if it.port},
        nodes=nodes,
    )
    return {it.node_id: Explainer(trace).why(it) for it in nodes}


FEW, RED = predicate("n", "lt", 5), predicate("hue", "eq", "red")


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        (RED, "Took no: hue was blue, not red."),
        (FEW, "Took yes: n was 3, below 5."),
        (predicate("hue", "neq", "blue"), "Took no: hue was blue."),
        (predicate("n", "in", [1, 2]), "Took no: n was 3, not one of [1,2]."),
        (predicate("x", "present"), "Took no: x was missing."),
        (predicate("x", "gt", 1, on_missing="no"), "Took no: x was missing, which counts as no."),
        (predicate("hue", "eq", "a\nb"), 'Took no: hue was blue, not "a\\nb".'),
        ({"all": [FEW, RED]}, "Took no: hue was blue, not red."),
        ({"any": [RED, FEW, FEW]}, "Took yes: n was 3, below 5."),
        ({"all": [FEW, {"not": RED}]}, "Took yes: n was 3, below 5 and hue was blue, not red."),
    ],
)
def test_a_decision_tells_only_what_decided_it(fields, why):
    run = drive(flow("req -> d", d=node("decision", **fields)), {"n": 3, "hue": "blue"})
    assert explained(run)["d"] == why


def test_a_switch_tells_its_match_or_that_it_had_none():
    switch = node(
        "router.switch", field_path="n", cases=[{"port": "no", "operator": "gt", "value": 5}]
    )
    whys = [explained(drive(flow("req -> s", s=switch), {"n": n}))["s"] for n in (6, 5)]
    assert whys == ["Took no: n was 6, above 5.", "Took default: n was 5, which left only default."]


def test_a_skip_is_traced_to_its_cause():
    definition = flow(
        "req -> d",
        "d.yes -> a ~> b",
        "req -> f -> c",
        "a -> m -> mail",
        "req -> m",
        d=decision("n", "gt", 5),
        f=node("router.filter", **RED),
        a={"required": True},
    )
    assert explained(drive(definition, {"n": 3, "hue": "blue"})) == {
        "req": "Started the run.",
        "d": "Took no: n was 3, not above 5.",
        "a": "Skipped: d took no, because n was 3, not above 5.",
        "b": "Skipped: it depends on a, which was skipped.",
        "f": "Dropped its input: hue was blue, not red.",
        "c": "Skipped: f dropped its input, because hue was blue, not red.",
        "m": "Ran without a required slot, which was skipped.",
        "mail": "Skipped: m lacked a required slot, so no call below it was made.",
    }


def test_failures_are_told_with_what_came_of_them():
    definition = flow(
        "req -> again -> spare -> bad -> b -> t",
        "t.error -> g",
        "t.error -> never",
        again={"retry": {"attempts": 2}},
        spare={"fallback": [{"value": 0}]},
        t=node("router.try"),
        g=node("util.guard", **RED),
    )
    run = drive(definition, again=[fails(), gives(1)], spare=fails("timeout"), bad=fails())
    assert explained(run) == {
        "req": "Started the run.",
        "again": "Succeeded on attempt 2.",
        "spare": "Used a fallback after timeout.",
        "bad": "Failed with http_500: It gave http_500.",
        "b": "Skipped: bad, above it, failed with http_500.",
        "t": "Took error: a failure reached it.",
        "g": "Failed: hue was missing, not red.",
        "never": "Skipped: the run had failed at g.",
    }


def test_an_open_run_and_a_cancelled_one_are_explained_too():
    run = start(flow("req -> a -> b")).until(0)
    assert list(explained(run).values())[1:] == ["Is still running.", "Has not started yet."]
    run.scheduler.stop(RunStatus.CANCELLED)
    whys = list(explained(run.finish()).values())[1:]
    assert whys == ["Cancelled: the run was cancelled.", "Skipped: the run was cancelled."]
