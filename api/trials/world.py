"""What stands in for all that is outside a simulated run. Times are virtual milliseconds."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from activities.failures import timeout_error
from dagdefs.calls import Call, Delivery
from dagdefs.errors import FlowError
from dagdefs.nodes.contract import Reply
from dagdefs.subruns import Child
from dagdefs.trace import Signal


class Unknown(Exception):
    """The world cannot say what would happen next. The message holds none of the run's data."""

    def __init__(self, code: str, message: str, node: str | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.node = code, message, node


class Later(NamedTuple):
    ms: int
    reply: Reply | Unknown
    """An `Unknown` is raised only if the run is still waiting by then."""


class World(Protocol):
    """It knows nodes by their `api.trials.names`. Any method may raise Unknown."""

    def answer(self, name: str, call: Call, now: int) -> Later:
        """For one attempt."""

    def sleep(self, name: str, ms: int, signal: str | None, now: int) -> Later:
        """`signal` is the one that would end it early."""

    def stand_in(self, name: str, child: Child) -> Later | None:
        """For a flow that is called. None lets it run."""

    def signals(self, prefix: str) -> Iterable[tuple[int, Signal]]:
        """For a run that begins, each with its time."""

    def note_signal(self, prefix: str, signal: Signal, refusal: FlowError | None) -> None:
        """How the run took it."""


def timed_out(call: Call) -> Later:
    failure = timeout_error(call.timeout_ms, Delivery.UNKNOWN).failure
    return Later(call.timeout_ms, Reply(failure=failure))
