"""Random flows, each with the way that its routers go and the calls that fail."""

from dataclasses import dataclass
from random import Random

from hypothesis import strategies as st

from dagdefs.trace import Request
from tests.dagdefs.driving import Run, fails, gives, loaded
from tests.flows import node, predicate

PORTS = {
    "decision": ["yes", "no"],
    "router.switch": ["one", "two", "default"],
    "router.try": ["ok", "error"],
    "response": [],
}
_TYPES = [
    *["slot"] * 6,
    *["decision", "merge", "router.switch"] * 2,
    *["router.filter", "router.all", "router.try", "util.delay", "transform", "response"],
]


@dataclass
class Scenario:
    nodes: dict
    connections: list
    ways: dict
    """The port that each node fires if it runs. None where a filter drops."""
    failing: set

    def run(self, dispatch, random):
        return self.start(dispatch, random).finish()

    def start(self, dispatch, random):
        """With calls that take random times, and so finish in a random order."""
        graph = {"nodes": list(self.nodes.values()), "connections": self.connections}
        scripts = {}
        for name in self.nodes:
            ms = random.randint(0, 9)
            scripts[name] = fails(ms=ms) if name in self.failing else gives(name, ms)
        return Run(loaded(graph | {"dispatch": dispatch}), Request(body=self.ways), scripts)


def scenarios(races):
    """One seed makes a whole graph. Drawing each choice would take most of the tests' time."""
    return st.integers(0, 2**32).map(lambda seed: _scenario(Random(seed), races))


def _scenario(random, races):
    scenario = Scenario({"req": node("request", id="req")}, [], {"req": "out"}, set())
    types = _TYPES + ["router.race"] * (4 if races else 0)
    for index, type in enumerate([*random.choices(types, k=random.randint(2, 14)), "response"]):
        name = f"n{index}"
        _connect(scenario, name, type, random)
        scenario.nodes[name] = node(type, id=name, **_fields(name, type, random, races))
        ways = ["out", "out", None] if type == "router.filter" else PORTS.get(type) or ["out"]
        scenario.ways[name] = random.choice(ways)
        if type == "slot" and random.random() < 0.12:
            scenario.failing.add(name)
    return scenario


def _fields(name, type, random, races):
    """A race makes it a matter of timing which merge meets a required slot, so it has none."""
    way = {"data_source": "request_body", "field_path": name}
    cases = [{"port": it, "operator": "eq", "value": it} for it in ("one", "two")]
    return {
        "slot": {
            "adapter": "Backend",
            "args": {"method": random.choice(["GET", "POST"])},
            "required": not races and random.random() < 0.25,
        },
        "decision": predicate(name, "eq", "yes") | way,
        "router.filter": predicate(name, "present") | way,
        "router.switch": way | {"cases": cases},
        "merge": {"skip_required": random.choice([None, "allow"])},
        "util.delay": {"ms": random.randint(0, 9)},
        "transform": {"value": [name, "{{ input }}"]},
    }.get(type, {})


def _connect(scenario, name, type, random):
    used = {(it["from"], it.get("port")) for it in scenario.connections}
    offers = [
        {"from": source, "port": port}
        for source, it in scenario.nodes.items()
        for port in PORTS.get(it["type"], ["out"])
        if it["type"] != "decision" or (type != "decision" and (source, port) not in used)
    ][-7:] or [{"from": "req"}]
    for offer in random.sample(offers, min(len(offers), random.choice([1, 1, 2, 2, 3]))):
        if type == scenario.nodes[offer["from"]]["type"] == "slot" and random.random() < 0.5:
            offer |= {"type": "dependency", "on_skip": random.choice(["skip_b", "run_anyway"])}
        scenario.connections.append(offer | {"to": name})
