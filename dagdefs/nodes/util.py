from typing import Annotated

from pydantic import Field

from dagdefs import limits
from dagdefs.errors import FlowError, shorten
from dagdefs.model import NOT_BOOLEAN
from dagdefs.nodes.contract import Node, Result, Sleep, Steps
from dagdefs.predicates import Predicate
from dagdefs.scope import Scope
from dagdefs.templates import Text


class Guard(Predicate, Node):
    """Fails with `guard_failed` unless the predicate holds."""

    type_name = "util.guard"
    category = "utility"

    message: Text | None = None
    """What the caller is told."""

    def run(self, scope: Scope) -> Result:
        holds, evidence = self.judge(scope)
        if not holds:
            message = self.message.render(scope) if self.message else "A condition was not met."
            raise FlowError("guard_failed", message, evidence)
        return Result(scope.input, evidence=evidence)


class Delay(Node):
    """Passes its input on after a durable timer. Other branches do not wait for it."""

    type_name = "util.delay"
    category = "utility"
    waits = "timer"

    ms: Annotated[int, Field(ge=0, le=limits.DURATION_MS), NOT_BOOLEAN]
    """How long to wait, in milliseconds."""

    def run(self, scope: Scope) -> Steps:
        if self.ms:
            yield Sleep(self.ms)
        return Result(scope.input)


class Log(Node):
    """Writes a message to the worker's log and the trace, and passes its input on."""

    type_name = "util.log"
    category = "utility"

    message: Text
    """What is written."""

    def run(self, scope: Scope) -> Result:
        return Result(scope.input, message=shorten(self.message.render(scope)))
