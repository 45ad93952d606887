"""The work that is measured, as flow definitions."""

from itertools import pairwise

from tests.flows import decision, each, flow, transform


def empty():
    return flow("req -> res")


def gateway():
    """Three parallel GETs, a decision, one more GET and a merge."""
    return flow(
        "req -> crm -> d.yes -> perks -> m -> res",
        "crm -> m",
        "req -> orders -> m",
        "req -> stock -> m",
        d=decision("tier", "eq", "premium", data_source="slot_result:crm"),
    )


def chain(length=10, fields=None):
    names = [f"c{n}" for n in range(length)]
    return flow(" -> ".join(["req", *names, "res"]), **dict.fromkeys(names, fields or {}))


def fan_out(width=50, fields=None):
    names = [f"c{n}" for n in range(width)]
    paths = [f"req -> {name} -> m" for name in names]
    return flow(*paths, "m -> res", **dict.fromkeys(names, fields or {}))


def for_each(items):
    """Fifty GETs at a time."""
    return flow("req -> n -> res", n=each(items=list(range(items)), concurrency=50))


def logic(size=200):
    """Decisions and transforms by turns, and no call."""
    nodes = {}
    for n in range(size // 2):
        nodes[f"d{n}"] = decision("id", "neq", "none")
        nodes[f"t{n}"] = transform({"id": "{{ request.body.id }}", "step": n})
    ends = [f"{name}.yes" if name.startswith("d") else name for name in nodes]
    return flow(*(f"{a} -> {b}" for a, b in pairwise(["req", *ends, "res"])), **nodes)


def uneven():
    """Each layer has a slow call, but no path has two. The longest takes UNEVEN_PATH_MS."""
    waits = {
        "a1": 600,
        "a2": 20,
        "a3": 20,
        "b1": 20,
        "b2": 600,
        "b3": 20,
        "c1": 20,
        "c2": 20,
        "c3": 600,
    }
    paths = [f"req -> {arm}1 -> {arm}2 -> {arm}3 -> m" for arm in "abc"]
    slots = {name: {"args": {"query": {"ms": ms}}} for name, ms in waits.items()}
    return flow(*paths, "m -> res", settings={"dispatch": "ready"}, **slots)


UNEVEN_PATH_MS = 640
SHARED_WORK = {"gateway": gateway, "chain": chain, "fan-out": fan_out}
