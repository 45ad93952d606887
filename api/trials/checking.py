"""Runs a case on its mocks, and holds the run against what the case expects."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from api.trials import contract
from api.trials.cases import Case, Expectation, ExpectedResponse, Suite
from api.trials.differences import differences
from api.trials.mocks import Mocks
from api.trials.names import fault_in, standing_for
from api.trials.simulation import Simulation
from api.trials.ways import way_taken
from dagdefs.errors import FlowError, Problem, shorten
from dagdefs.fieldpath import MISSING
from dagdefs.graph import Graph
from dagdefs.outcomes import Undoing
from dagdefs.reading import Path
from dagdefs.trace import Answer, Ending
from dagdefs.value_schema import schema_of
from dagdefs.values import Json
from dagdefs.wording import counted

REFUSED = "refused"
_MOST_FAULTS = 20

Fault = tuple[Path, str]
"""Where in the case, and what is wrong."""


@dataclass(frozen=True)
class Checked:
    case: Case
    faults: list[Problem]
    simulation: Simulation | None
    """None if no run started."""


def check_case(graph: Graph, suite: Suite, index: int) -> Checked:
    case = suite.file.cases[index]

    def problems(code: str, faults: Iterator[Fault], above: Path) -> list[Problem]:
        return [
            Problem(code=code, message=shorten(message), line=suite.line((*above, *path)))
            for _, (path, message) in zip(range(_MOST_FAULTS), faults, strict=False)
        ]

    at: Path = ("cases", index)
    misnamed = problems("unknown_node", _misnamed(graph, "mocks", suite.file.mocks), ())
    misnamed += problems("unknown_node", _misnamed_in(graph, case), at)
    if misnamed:
        return Checked(case, misnamed, None)
    if refusal := contract.refusal(schema_of(graph.plan.definition.input_schema), case.request):
        faults = _refused(case.expect, refusal)
        return Checked(case, problems("mismatch", faults, at), None)
    world = Mocks([case.mocks, suite.file.mocks], case.signals)
    simulation = Simulation(graph, case.request_id, case.request, world)
    if case.cancel_at_ms is not None:
        simulation.cancel_at(case.cancel_at_ms)
    if doubt := simulation.run():
        fault = ("mocks",), f"{doubt.message[0].upper()}{doubt.message[1:]}."
        return Checked(case, problems(doubt.code, iter([fault]), at), simulation)
    faults = _Comparison(case, simulation, world).faults()
    return Checked(case, problems("mismatch", faults, at), simulation)


def _misnamed_in(graph: Graph, case: Case) -> Iterator[Fault]:
    """A misspelt name must not pass as a node that made no call."""
    yield from _misnamed(graph, "mocks", case.mocks)
    for field in ("branches", "nodes", "calls", "compensation"):
        for path, message in _misnamed(graph, field, getattr(case.expect, field) or {}):
            yield ("expect", *path), message


def _misnamed(graph: Graph, field: str, by_name: dict[str, Json]) -> Iterator[Fault]:
    for name in by_name:
        if fault := fault_in(name, graph.plan, must_call=field in ("mocks", "calls")):
            yield (field, name), fault


def _refused(expect: Expectation, refusal: str) -> Iterator[Fault]:
    if expect.status != REFUSED:
        yield ("request",), f"No run started. {refusal} To expect that, give `status: {REFUSED}`."
    elif others := expect.model_fields_set - {"status"}:
        yield ("expect", min(others)), f"No run started, so there is no `{min(others)}` to check."


class _Comparison:
    def __init__(self, case: Case, simulation: Simulation, world: Mocks) -> None:
        assert simulation.root.ending
        self._case = case
        self._expect = case.expect
        self._simulation = simulation
        self._ending: Ending = simulation.root.ending
        self._world = world

    def faults(self) -> Iterator[Fault]:
        yield from self._signals()
        for part in (self._status, self._path, self._calls, self._response, self._the_rest):
            for path, message in part():
                yield ("expect", *path), message
        schema = schema_of(self._simulation.root.graph.plan.definition.output_schema)
        if breach := contract.breach(schema, self._ending):
            yield (), f"The answer breaks `output_schema`: {breach}."

    def _signals(self) -> Iterator[Fault]:
        for position, signal in enumerate(self._case.signals):
            fates = self._world.fates.get(position) or [self._unheard(signal.name)]
            for refusal in [it for it in fates if (it and it.code) != signal.refused][:1]:
                fate = f"refused with {refusal.code}. {refusal.message}" if refusal else "accepted."
                yield ("signals", position), f"The signal `{signal.name}` was {fate}"

    def _unheard(self, name: str) -> FlowError:
        """A misspelt name must not pass as a signal that came too late."""
        above, _, own = name.rpartition("/")
        runs = self._simulation.runs
        meant = [it for it in runs if (above and f"{above}/") in standing_for(it.place.prefix)]
        if meant and not any(own in it.graph.by_signal for it in meant):
            return FlowError("unknown_signal", f"The flow waits for no signal `{own}`.")
        return FlowError("signal_late", "No run was open to take it.")

    def _status(self) -> Iterator[Fault]:
        expect, ending = self._expect, self._ending
        if expect.status is not None:
            fits = ending.status == expect.status
        else:
            fits = ending.has_succeeded == (expect.error is None)
        if not fits:
            wanted = expect.status or ("failed" if expect.error else "ok")
            error = ending.error
            where = f" at `{error.node_id}`" if error and error.node_id else ""
            cause = f" It has the error {error.code}{where}: {error.message}" if error else ""
            yield ("status",), f"The run ended as {ending.status}, not {wanted}.{cause}"

    def _path(self) -> Iterator[Fault]:
        settled = self._simulation.settled
        for name, wanted in self._expect.branches.items():
            way = way_taken(settled[name][0].graph, settled[name][1]) if name in settled else None
            if way != wanted:
                took = f"took {way}" if way else f"took no branch ({self._outcome(name)})"
                yield ("branches", name), f"`{name}` {took}, not {wanted}."
        for name, wanted in self._expect.nodes.items():
            if wanted not in ((found := self._outcome(name)), found.partition("/")[0]):
                yield ("nodes", name), f"`{name}` is {found}, not {wanted}."

    def _outcome(self, name: str) -> str:
        if name not in self._simulation.settled:
            return "in no run that started"
        _, outcome = self._simulation.settled[name]
        return f"{outcome.status}/{outcome.reason}" if outcome.reason else outcome.status

    def _calls(self) -> Iterator[Fault]:
        """A flow that is called makes one attempt, with its request's `body` as the args."""
        made = [(it.name, it.call.args) for it in self._simulation.sent]
        made += [(name, {"body": body}) for name, body in self._simulation.flows_called]
        by_name: dict[str, list[dict[str, Json]]] = defaultdict(list)
        for own_name, args in made:
            for name in standing_for(own_name):
                by_name[name].append(args)
        for name, wanted in self._expect.calls.items():
            sent = by_name[name]
            count = wanted if isinstance(wanted, int) else len(wanted)
            if len(sent) != count:
                attempts = counted(len(sent), "attempt")
                yield ("calls", name), f"`{name}` made {attempts}, not {count}."
            elif not isinstance(wanted, int):
                for index, (args, attempt) in enumerate(zip(wanted, sent, strict=True)):
                    found = {key: attempt.get(key, MISSING) for key in args}
                    yield from _unequal(("calls", name, index), args, found)

    def _response(self) -> Iterator[Fault]:
        if (wanted := self._expect.response) is None:
            return
        if not self._ending.has_succeeded:
            yield ("response",), "The run gave no response."
            return
        yield from _response_faults(wanted, self._ending.answer or Answer(status=204))

    def _the_rest(self) -> Iterator[Fault]:
        expect, ending = self._expect, self._ending
        if expect.error:
            wanted = expect.error.model_dump(exclude_unset=True)
            found = dict(ending.error) if ending.error else MISSING
            yield from _unequal(("error",), wanted, found, partly=True)
        if expect.skipped_slots is not None:
            yield from _unequal(("skipped_slots",), expect.skipped_slots, [*ending.skipped_slots])
        if expect.compensation is not None:
            yield from _unequal(("compensation",), expect.compensation, self._compensations())
        if expect.total_ms not in (None, self._simulation.now):
            yield ("total_ms",), f"The run took {self._simulation.now} ms, not {expect.total_ms}."

    def _compensations(self) -> dict[str, Json]:
        return {
            run.place.name(event.node_id): event.status
            for run in self._simulation.runs
            for _, event in run.journal
            if isinstance(event, Undoing)
        }


def _response_faults(wanted: ExpectedResponse, answer: Answer) -> Iterator[Fault]:
    if wanted.status is not None:
        yield from _unequal(("response", "status"), wanted.status, answer.status)
    headers = {name.lower(): value for name, value in answer.headers.items()}
    for name, value in wanted.headers.items():
        yield from _unequal(
            ("response", "headers", name), value, headers.get(name.lower(), MISSING)
        )
    for field in wanted.model_fields_set & {"body", "includes"}:
        for it in differences(
            getattr(wanted, field), answer.body, "response.body", field != "body"
        ):
            yield ("response", field), f"{it.told()}."


def _unequal(path: Path, wanted: Json, found: Json, partly: bool = False) -> Iterator[Fault]:
    label = "".join(f"[{it}]" if isinstance(it, int) else f".{it}" for it in path)[1:]
    for difference in differences(wanted, found, label, partly):
        yield path, f"{difference.told()}."
