"""Writes a past run as a test file of one case."""

from collections.abc import Mapping

from api.trials.cases import read_suite
from api.trials.checking import check_case
from api.trials.failures import usual_failure
from api.trials.playback import Calibration, Lags
from api.trials.recording import NOT_RECORDED, Recording, Take, Tape
from api.trials.simulation import Simulation
from api.trials.ways import recorded_way
from dagdefs.calls import CallFailure
from dagdefs.errors import InvalidDefinition
from dagdefs.graph import Graph
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.registry import REGISTRY
from dagdefs.taint import MASKED
from dagdefs.trace import Answer, NodeStatus, RunStatus
from dagdefs.values import Json
from dagdefs.writing import write_yaml

_STOPPED = (RunStatus.CANCELLED, RunStatus.TERMINATED)


def as_test_file(record: RunRecord, sub_runs: Mapping[str, RunRecord]) -> str:
    """The case is tried on the run's own plan, and a comment says if it does not pass."""
    graph = REGISTRY.load(record.plan)
    head = write_yaml({"adapters": _adapters(record.plan)}) + "cases:\n"
    case = write_yaml([_Case(graph, Recording(record, sub_runs)).written()])
    notes = [f"Each {MASKED} stands for a sensitive value: make one up."] if MASKED in case else []
    try:
        faults = check_case(graph, read_suite((head + case).encode()), 0).faults
    except InvalidDefinition as error:
        faults = list(error.problems)
    notes += [f"It does not pass as it stands. {fault.message}" for fault in faults[:3]]
    return head + "".join(f"# {_on_one_line(note)}\n" for note in notes) + case


def _adapters(root: Plan) -> dict[str, Json]:
    """What it takes to compile the flows."""
    adapters: dict[str, Json] = {}
    plans = [root, *(pinned.plan for pinned in root.subflows.values())]
    for name, profile in (it for plan in plans for it in plan.adapters.items()):
        adapters[name] = profile.model_dump(include={"kind", "read_only"}, exclude_defaults=True)
    for callback in filter(None, (plan.definition.callback for plan in plans)):
        adapters.setdefault(callback.adapter, {"kind": "http"})["calls_back"] = True
    return adapters


def _on_one_line(text: str) -> str:
    return "".join(it if it.isprintable() else " " for it in text)


class _Case:
    def __init__(self, graph: Graph, recording: Recording) -> None:
        self._recording = recording
        self._trace = trace = recording.record.trace
        self._request_id = trace.first_request_id or trace.request_id
        self._lags = Lags()
        world = Calibration(recording, self._lags)
        Simulation(graph, self._request_id, recording.record.request, world).run()

    def written(self) -> Json:
        recording, trace = self._recording, self._trace
        case = {
            "name": f"{trace.status} as run {trace.request_id}",
            "request_id": self._request_id,
            "request": recording.record.request.model_dump(exclude_defaults=True),
            "mocks": {name: self._script(tapes) for name, tapes in recording.tapes.items()},
            "signals": [
                {"name": name, "at_ms": at, "payload": signal.payload}
                for name, (at, signal) in recording.signals.items()
            ],
            "cancel_at_ms": self._stopped_at() if trace.status in _STOPPED else None,
            "expect": self._expectation(),
        }
        return _without_blanks(case)

    def _script(self, tapes: list[Tape]) -> Json:
        mocks = [
            self._mock(tape, take, self._lags.attempts.get((tape, number), 0))
            for tape in tapes
            for number, take in enumerate(tape.takes)
        ]
        return mocks if len(mocks) > 1 else mocks[0] if mocks else {"error": "timeout"}

    def _mock(self, tape: Tape, take: Take, lag: int) -> Json:
        """A call that the run did not wait for is as one that never answers."""
        if take.reply is None:
            return {"error": "timeout"}
        timeout_ms, failure = tape.call.timeout_ms, take.reply.failure
        what = _error(failure, timeout_ms) if failure else {"result": take.reply.value}
        return {**what, "after_ms": min(take.ms + lag, timeout_ms)}

    def _stopped_at(self) -> int:
        """When its nodes were cancelled, or else while its last write was finishing."""
        nodes = [node for node in self._trace.nodes if node.started_at]
        cancelled = [
            it for it in nodes if it.status is NodeStatus.CANCELLED and it.reason != "race_lost"
        ]
        if cancelled:
            return min(map(self._recording.end_of, cancelled))
        return max([0, *(self._recording.end_of(it) - 1 for it in nodes if it.attempts)])

    def _expectation(self) -> Json:
        ending, nodes = self._recording.record.ending, self._recording.nodes
        assert ending
        answer = ending.answer or Answer(status=204)
        is_stopped = ending.status in _STOPPED
        error = None if is_stopped else ending.error
        expectation = {
            "status": (RunStatus.CANCELLED if is_stopped else ending.status).value,
            "error": error and error.model_dump(exclude={"message"}),
            "response": answer.model_dump(exclude_defaults=True) if ending.has_succeeded else None,
            "skipped_slots": list(ending.skipped_slots),
            "branches": {name: way for name, it in nodes.items() if (way := recorded_way(*it))},
            "calls": {
                name: sum(len(tape.takes) for tape in tapes)
                for name, tapes in self._recording.tapes.items()
            },
            "compensation": {
                name: node.compensation.status.value
                for name, (_, node) in nodes.items()
                if node.compensation
            },
        }
        return _without_blanks(expectation)


def _error(failure: CallFailure, timeout_ms: int) -> dict[str, Json]:
    """Only what differs from a mock of that code."""
    usual = usual_failure(failure.code, timeout_ms).model_dump(mode="json")
    details = failure.model_dump(mode="json").items()
    own = {name: it for name, it in details if it not in (usual.get(name), NOT_RECORDED)}
    return {"error": failure.code} | own


def _without_blanks(fields: dict[str, Json]) -> dict[str, Json]:
    return {name: value for name, value in fields.items() if value not in (None, {}, [])}
