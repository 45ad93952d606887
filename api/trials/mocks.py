"""A world made of a case's mocks and signals."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from api.trials.cases import CaseSignal, Mock, Script
from api.trials.failures import usual_failure
from api.trials.names import standing_for
from api.trials.world import Later, Unknown, timed_out
from dagdefs.calls import Call, CallFailure
from dagdefs.errors import FlowError
from dagdefs.nodes.contract import Handover, Reply
from dagdefs.plan import Pinned
from dagdefs.registry import REGISTRY
from dagdefs.subruns import Child
from dagdefs.trace import Answer, Ending, Failure, RunStatus, Signal
from dagdefs.values import dump_json

_DETAILS = {"message", "delivery", "retryable", "retry_after_ms"}
_ABSENT = 0


def absent_flow(name: str) -> Pinned:
    """Holds the place of a flow that was not found. A case can still mock its whole answer."""
    plan = REGISTRY.compile(b"nodes: [{id: request, type: request}]", {}, name)
    return Pinned(version=_ABSENT, plan=plan)


class Mocks:
    def __init__(
        self, layers: Sequence[Mapping[str, Script]], signals: Sequence[CaseSignal]
    ) -> None:
        """The first layer that speaks of a node decides."""
        self.fates: dict[int, list[FlowError | None]] = defaultdict(list)
        """The refusal of a signal by each run that it reached, by its position."""
        self._layers = [dict.fromkeys(_flows_entered(it), ()) | dict(it) for it in layers]
        self._signals = signals
        self._positions: dict[int, int] = {}
        self._attempts: Counter[str] = Counter()

    def answer(self, name: str, call: Call, now: int) -> Later:
        if (mock := self._next(name)) is None:
            raise Unknown("no_mock", f"`{name}` makes a call, and has no mock", name)
        usual_ms = call.timeout_ms if mock.error == "timeout" else 0
        ms = usual_ms if mock.after_ms is None else mock.after_ms
        if ms > call.timeout_ms:
            return timed_out(call)
        if mock.error:
            return Later(ms, Reply(failure=_failure(mock, mock.error, call.timeout_ms)))
        return Later(ms, Reply(mock.result, size=len(dump_json(mock.result))))

    def sleep(self, name: str, ms: int, signal: str | None, now: int) -> Later:
        return Later(ms, Reply())

    def stand_in(self, name: str, child: Child) -> Later | None:
        if mock := self._next(name):
            return Later(mock.after_ms or 0, Reply(handover=Handover(ending=_ending(mock))))
        if child.version == _ABSENT:
            message = f"`{name}` has no mock, and its flow `{child.plan.flow}` was not found"
            raise Unknown("no_mock", message, name)
        return None

    def signals(self, prefix: str) -> Iterator[tuple[int, Signal]]:
        for position, given in enumerate(self._signals):
            above, slash, name = given.name.rpartition("/")
            if above + slash in standing_for(prefix):
                signal = Signal(name=name, payload=given.payload, sender=given.sender)
                self._positions[id(signal)] = position
                yield given.at_ms, signal

    def note_signal(self, prefix: str, signal: Signal, refusal: FlowError | None) -> None:
        self.fates[self._positions[id(signal)]].append(refusal)

    def _next(self, name: str) -> Mock | None:
        names = standing_for(name)
        script = next((layer[it] for layer in self._layers for it in names if it in layer), ())
        self._attempts[name] += 1
        return script[min(self._attempts[name], len(script)) - 1] if script else None


def _flows_entered(scripts: Mapping[str, Script]) -> Iterator[str]:
    """To mock what is inside a flow is to want it to run, though a vaguer mock has it whole."""
    return (name[:at] for name in scripts for at, char in enumerate(name) if char == "/")


def _failure(mock: Mock, code: str, timeout_ms: int) -> CallFailure:
    given = mock.model_dump(include=_DETAILS, exclude_none=True)
    return usual_failure(code, timeout_ms).model_copy(update=given)


def _ending(mock: Mock) -> Ending:
    if mock.error is None:
        return Ending(status=RunStatus.OK, answer=Answer(status=200, body=mock.result))
    error = Failure(code=mock.error, message=mock.message or "")
    return Ending(status=RunStatus.FAILED, error=error)
