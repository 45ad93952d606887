"""A world made of one run's recording. It gives what was recorded, and guesses nothing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from api.trials.differences import are_same
from api.trials.names import for_every_item
from api.trials.recording import Recording, Take, Tape, signal_name
from api.trials.world import Later, Unknown, timed_out
from dagdefs.calls import Call, Effect
from dagdefs.errors import FlowError
from dagdefs.nodes.contract import Reply
from dagdefs.nodes.wait import WaitSignal
from dagdefs.subruns import Child
from dagdefs.trace import NodeStatus, Signal
from dagdefs.values import dump_json


@dataclass(slots=True)
class Lags:
    """What Temporal and the workers added to each attempt and each timer, in milliseconds."""

    attempts: dict[tuple[Tape, int], int] = field(default_factory=dict)
    timers: dict[str, int] = field(default_factory=dict)
    timers_began: dict[str, int] = field(default_factory=dict)
    """When each did, with those lags, in the run's own plan."""


class Playback:
    def __init__(
        self, recording: Recording, is_unchanged: Callable[[str], bool], lags: Lags
    ) -> None:
        self._recording = recording
        self._is_unchanged = is_unchanged
        self._lags = lags
        self._tapes: dict[tuple[str, int], Tape] = {}
        self._played: dict[Tape, int] = {}

    def answer(self, name: str, call: Call, now: int) -> Later:
        if (tape := self._tapes.get((name, call.fallback))) is None:
            tape = self._tapes[name, call.fallback] = self._find(name, call)
        number = self._played.get(tape, 0)
        self._played[tape] = number + 1
        if number == len(tape.takes):
            raise doubt_at(name, "unrecorded_call", "makes an attempt that was never recorded")
        ms, reply = _replayed(name, call, tape.call, tape.takes[number])
        return Later(ms + self._lag(tape, number, now), reply)

    def sleep(self, name: str, ms: int, signal: str | None, now: int) -> Later:
        unanswered = signal is not None and signal not in self._recording.signals
        if signal and unanswered and (silence := self._silence(name, signal, now)) < ms:
            doubt = doubt_at(name, "unrecorded_signal", "waits for a signal that may have come")
            return Later(silence + 1, doubt)
        return Later(ms + self._lags.timers.get(name, 0), Reply())

    def stand_in(self, name: str, child: Child) -> None:
        """A flow that is called runs too, on what its own run recorded."""

    def signals(self, prefix: str) -> Iterator[tuple[int, Signal]]:
        for name, (at, signal) in self._recording.signals.items():
            if name == prefix + signal.name:
                yield at, signal

    def note_signal(self, prefix: str, signal: Signal, refusal: FlowError | None) -> None:
        if refusal and refusal.code == "invalid_input":
            predicate = "refuses its signal, and the sender may have sent another"
            raise doubt_at(prefix + signal.name, "unrecorded_signal", predicate)

    def unplayed(self) -> Tape | None:
        return next((tape for tape in self._every_tape() if tape not in self._played), None)

    def _lag(self, tape: Tape, number: int, now: int) -> int:
        return self._lags.attempts.get((tape, number), 0)

    def _silence(self, name: str, signal: str, now: int) -> int:
        """For how long from now it is known not to have come."""
        run, node = self._recording.nodes.get(name, (None, None))
        if not (run and node and node.type == WaitSignal.type_name):
            return 0
        if signal.split("/")[-1] != signal_name(run, node):
            return 0
        later_by = max(now - self._lags.timers_began.get(name, now), 0)
        return max((node.duration_ms or 0) - later_by, 0)

    def _find(self, name: str, call: Call) -> Tape:
        """Another node's will do if it alone made the very same call, as after a change of id."""
        own = self._recording.tapes.get(name, [])
        for tape in own:
            if self._fits(tape, call):
                if tape.is_reused and not self._is_unchanged(name):
                    raise doubt_at(name, "resumed", "has changed, and an earlier run made its call")
                return tape
        if any((it.call.adapter, it.call.fallback) == (call.adapter, call.fallback) for it in own):
            doubt = doubt_at(name, "other_arguments", "makes its call with other arguments")
        else:
            doubt = doubt_at(name, "unrecorded_call", "makes a call that was never recorded")
        match self._by_content.get((call.adapter, dump_json(call.args))):
            case [tape] if self._fits(tape, call) and not tape.is_reused:
                return tape
        raise doubt

    def _fits(self, tape: Tape, call: Call) -> bool:
        is_same = tape.call.adapter == call.adapter and are_same(tape.call.args, call.args)
        return is_same and tape not in self._played

    def _every_tape(self) -> Iterator[Tape]:
        return (tape for tapes in self._recording.tapes.values() for tape in tapes)

    @cached_property
    def _by_content(self) -> dict[tuple[str, bytes], list[Tape]]:
        found = defaultdict(list)
        for tape in self._every_tape():
            found[tape.call.adapter, dump_json(tape.call.args)].append(tape)
        return found


class Calibration(Playback):
    """For the run's own plan. Everything ends when it really did, and so shows the lags."""

    def __init__(self, recording: Recording, lags: Lags) -> None:
        super().__init__(recording, lambda _: True, lags)

    def sleep(self, name: str, ms: int, signal: str | None, now: int) -> Later:
        _, node = self._recording.nodes.get(name, (None, None))
        if node and not node.attempts:
            had_not_rung = node.status is NodeStatus.CANCELLED
            lag = self._recording.end_of(node) + had_not_rung - now - ms
            self._lags.timers[name], self._lags.timers_began[name] = max(lag, 0), now
        return super().sleep(name, ms, signal, now)

    def _lag(self, tape: Tape, number: int, now: int) -> int:
        take = tape.takes[number]
        lag = max(self._recording.ms_at(take.started_at) - now, 0)
        self._lags.attempts[tape, number] = lag
        return lag


def _replayed(name: str, call: Call, recorded: Call, take: Take) -> Later:
    if call.timeout_ms < min(take.ms, recorded.timeout_ms):
        return timed_out(call)
    failure = take.reply and take.reply.failure
    ran_out = failure and failure.code == "timeout" and take.ms >= recorded.timeout_ms
    if take.reply is None or (ran_out and call.timeout_ms > recorded.timeout_ms):
        predicate = "waits for a result that was never recorded"
        return Later(take.ms + 1, doubt_at(name, "unrecorded_result", predicate))
    if call.effect is Effect.UNSAFE and not take.knows_delivery:
        predicate = "fails, and it was not recorded whether its backend acted"
        return Later(take.ms, doubt_at(name, "unrecorded_result", predicate))
    return Later(take.ms, take.reply)


def doubt_at(name: str, code: str, predicate: str) -> Unknown:
    return Unknown(code, f"`{for_every_item(name)}` {predicate}", for_every_item(name))
