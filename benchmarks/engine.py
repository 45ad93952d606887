"""Compiling, checking and scheduling alone, with no server: `python -m benchmarks.engine`."""

import gc
import json
import time
import tracemalloc

from benchmarks import branching, flows
from benchmarks.tables import print_table
from dagdefs import limits
from dagdefs.calls import AdapterProfile, Call
from dagdefs.nodes.contract import Reply
from dagdefs.registry import REGISTRY
from dagdefs.scheduler import Scheduler
from dagdefs.trace import Request
from dagdefs.warnings import warnings_about
from tests.flows import transform
from tracewalk.cli import GC_THRESHOLDS

ADAPTERS = {"Backend": AdapterProfile(kind="http")}
PASS_ON = transform({"id": "{{ request.body.id }}"})
SHAPES = {
    "chain of transforms": lambda nodes: flows.chain(nodes - 2, PASS_ON),
    "fan-out of transforms": lambda nodes: flows.fan_out(nodes - 3, PASS_ON),
    "decisions and transforms": lambda nodes: flows.logic(nodes - 2),
    "chain of calls": lambda nodes: flows.chain(nodes * limits.CALLS // limits.NODES),
    "fan-out of calls": lambda nodes: flows.fan_out(nodes * limits.CALLS // limits.NODES),
}


def schedule(graph):
    scheduler = Scheduler(graph, "run", Request(body={"id": 1}))
    while not (ending := scheduler.ending()):
        calls = [event for event in iter(scheduler.next_event, None) if isinstance(event, Call)]
        for call in calls:
            scheduler.deliver(call.node_id, Reply(1))
    assert ending.status == "ok", ending


def best_ms(act):
    times = []
    for _ in range(3):
        began = time.perf_counter()
        act()
        times.append((time.perf_counter() - began) * 1000)
    return min(times)


def measure(shape, definition):
    source = json.dumps(definition).encode()
    tracemalloc.start()
    graph = REGISTRY.load(REGISTRY.compile(source, ADAPTERS))
    schedule(graph)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return {
        "": shape,
        "nodes": len(definition["nodes"]),
        "compile ms": best_ms(lambda: REGISTRY.compile(source, ADAPTERS)),
        "check ms": best_ms(lambda: warnings_about(graph.plan)),
        "schedule ms": best_ms(lambda: schedule(graph)),
        "peak MB": peak / 1e6,
    }


def measure_checks(shape, decisions):
    definition = branching.SHAPES[shape](decisions)
    plan = REGISTRY.compile(json.dumps(definition).encode(), ADAPTERS)
    return {
        "": f"{decisions} {shape} decisions",
        "nodes": len(definition["nodes"]),
        "check ms": best_ms(lambda: warnings_about(plan)),
        "warnings": ", ".join(it.code for it in warnings_about(plan)) or "none",
    }


if __name__ == "__main__":
    gc.set_threshold(*GC_THRESHOLDS)
    rows = [
        measure(shape, make(size)) for shape, make in SHAPES.items() for size in (1_000, 10_000)
    ]
    print_table("Best of three", rows)
    rows = [measure_checks(shape, size) for shape in branching.SHAPES for size in (50, 200, 2_499)]
    print_table("Branch checks, best of three", rows)
