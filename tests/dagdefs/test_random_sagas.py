"""Random flows whose writes all have compensations, in sub-flows and for-eaches too."""

from collections import Counter
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from dagdefs.calls import Call
from dagdefs.trace import Request, RunStatus
from tests.dagdefs.driving import Run, fails, gives, loaded
from tests.dagdefs.graphs import scenarios
from tests.flows import each, flow, node, undone


def write(path):
    return undone(f"/undo{path}", args={"path": path})


def as_sagas(scenario, random):
    """Turns slots into each kind of call. A write's path names it, within its run."""
    ordering = [it for it in scenario.connections if it.get("type") == "dependency"]
    must_be_slots = {it[end] for it in ordering for end in ("from", "to")}
    nodes = []
    for name, it in scenario.nodes.items():
        kinds = [
            it | write(f"/{name}"),
            each(write(f"/{name}/{{{{ item }}}}"), items=[0, 1, 2], concurrency=2, tolerate=1),
            node("flow.call", flow="inner", input=name),
            each(flow="inner", items=[f"{name}-0", f"{name}-1"], tolerate=random.randint(0, 1)),
        ]
        call = kinds[0] if name in must_be_slots else random.choice(kinds)
        nodes.append(call | {"id": name} if it["type"] == "slot" else it)
    return {"nodes": nodes, "connections": scenario.connections}


INNER = flow("req -> a -> b", a=write("/{{ request.body }}/a"), b=write("/{{ request.body }}/b"))


class Backend:
    """Stands in for the scripts. Compensations always succeed."""

    def __init__(self, random):
        self.random = random

    def get(self, name, default):
        ms = self.random.randint(1, 9)
        is_refused = not name.startswith("undo:") and self.random.random() < 0.12
        return fails("http_400", ms) if is_refused else gives(name, ms)


def family(run):
    yield run
    for sub_run in run.sub_runs:
        yield from family(sub_run)


def finished(run):
    """The path of each call that succeeded, with when it was sent and answered."""
    return {
        call.args["path"]: (at, member.settled_at[call.node_id])
        for member in family(run)
        for at, call in member.log
        if isinstance(call, Call) and member.status(call.node_id) == "ok"
    }


@settings(max_examples=150)
@given(scenarios(races=True), st.sampled_from(["layers", "ready"]), st.integers(0, 2**32))
def test_a_run_that_fails_undoes_each_write_once_and_after_those_below_it(scenario, dispatch, seed):
    random = Random(seed)
    graph = loaded(as_sagas(scenario, random) | {"dispatch": dispatch}, flows={"inner": INNER})
    run = Run(graph, Request(body=scenario.ways), Backend(random))
    if random.random() < 0.5:
        run.until(random.randint(0, 40)).scheduler.stop(RunStatus.CANCELLED)
    run.finish()

    sent = Counter(call.args["path"] for _, call in run.all_calls)
    assert max(sent.values(), default=1) == 1
    assert len({call.idempotency_key for _, call in run.all_calls}) == len(sent)
    times = finished(run)
    undone_at = {it.removeprefix("/undo"): times[it] for it in times if it.startswith("/undo")}
    written = {it for it in times if not it.startswith("/undo")}
    assert undone_at.keys() <= written
    if run.ending.has_succeeded:
        assert not run.compensations
        return
    assert undone_at.keys() == written

    undoings = {it.graph.plan.flow.partition(":")[2]: finished(it) for it in run.sub_runs}
    for wire in scenario.connections:
        above, below = (undoings.get(f"{wire[end]}:undo", {}).values() for end in ("from", "to"))
        assert all(answered <= sent_at for _, answered in below for sent_at, _ in above)
    for path in (it for it in written if it.endswith("/b")):
        assert undone_at[path][1] <= undone_at[path.removesuffix("b") + "a"][0]
