"""The rules of "Which nodes run" in docs/flows.md, stated again without marks or bit sets.

It searches paths, so it is slow, and it shares no code with the engine. It knows no time: it gives
what each node does if nothing halts the run, and has to be told who won each race.
"""


class NaiveRun:
    def __init__(self, scenario, winners):
        self._scenario = scenario
        self._winners = winners
        self.state = {}
        """`ran`, `skipped`, `error`, or `below_error` for a node that a failure passed through."""
        self.port = {}
        self.partial = set()
        self._closed_by = {}
        for name in scenario.nodes:
            self.state[name] = self._settle(name)
        self.halts = any(
            state == "error" and not self._has_catcher(name) for name, state in self.state.items()
        )

    def live_inputs(self, name):
        return [it["from"] for it in self._inputs(name) if self._is_live(it) and _is_primary(it)]

    def _type(self, name):
        return self._scenario.nodes[name]["type"]

    def _into(self, name):
        return [it for it in self._scenario.connections if it["to"] == name]

    def _inputs(self, name):
        won = [it for it in self._into(name) if self._is_live(it)]
        if self._type(name) != "router.race" or not won:
            return self._into(name)
        return [it for it in won if it["from"] == self._winners.get(name)] or won[:1]

    def _is_live(self, wire):
        return self.state[wire["from"]] == "ran" and self.port[wire["from"]] == _port(wire)

    def _has_failed(self, wire):
        return self.state[wire["from"]] in ("error", "below_error")

    def _settle(self, name):
        type = self._type(name)
        self.port[name] = "ok" if type == "router.try" else self._scenario.ways[name]
        if any(map(self._has_failed, self._inputs(name))):
            self.port[name] = "error"
            return {"router.try": "ran", "router.race": "error"}.get(type, "below_error")
        for closed in (self._gate(name), self._dependency(name), self._lacks_a_slot(name)):
            if closed is not None:
                self._closed_by[name] = closed
                return "skipped"
        excuses = self._scenario.nodes[name].get("skip_required")
        if type == "merge" and not excuses and self._first_merge_below_a_gap(name):
            self.partial.add(name)
        return "error" if name in self._scenario.failing else "ran"

    # The next three give None to let a node run, else the untaken branches behind its skip.

    def _gate(self, name):
        wires = list(filter(_is_primary, self._inputs(name)))
        live = list(filter(self._is_live, wires))
        closed = {it for wire in wires if wire not in live for it in self._untaken(wire)}
        if live == wires or (live and self._type(name) == "merge"):
            return None
        if not live or self._type(name) == "router.all":
            return closed
        return {it for it in closed if not any(self._is_other_side(w, it) for w in live)} or None

    def _dependency(self, name):
        dead = [
            w for w in self._into(name) if w.get("on_skip") == "skip_b" and not self._is_live(w)
        ]
        return {it for wire in dead for it in self._untaken(wire)} if dead else None

    def _lacks_a_slot(self, name):
        above = {wire["from"] for wire in self._wires_above(name)}
        return set() if self._type(name) == "slot" and above & self.partial else None

    def _untaken(self, wire):
        return self._closed_by.get(wire["from"], {(wire["from"], _port(wire))})

    def _is_other_side(self, wire, branch):
        """It comes from the branch which that router took, and has not met `branch` on the way."""
        source = wire["from"]
        if (
            not (self._is_live(wire) or self._has_failed(wire))
            or wire.get("on_skip") == "run_anyway"
        ):
            return False
        if source == branch[0]:
            return True
        if branch in {(it["from"], _port(it)) for it in self._wires_above(source)}:
            return False
        return any(self._is_other_side(it, branch) for it in self._inputs(source))

    def _wires_above(self, name):
        for wire in self._into(name):
            yield wire
            yield from self._wires_above(wire["from"])

    def _first_merge_below_a_gap(self, name):
        for source in (wire["from"] for wire in self._into(name)):
            ran = self.state[source] in ("ran", "error")
            if self._scenario.nodes[source].get("required") and not ran:
                return True
            if not (ran and self._type(source) == "merge") and self._first_merge_below_a_gap(
                source
            ):
                return True
        return False

    def _has_catcher(self, name):
        catchers = [it for it in self.state if self._type(it) in ("router.try", "router.race")]
        return any(wire["from"] == name for it in catchers for wire in self._wires_above(it))


def _is_primary(wire):
    return wire.get("type") != "dependency"


def _port(wire):
    return wire.get("port", "out")
