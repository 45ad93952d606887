"""Runs one node's own code, and keeps whatever it does from escaping as an exception."""

import logging

from dagdefs import limits
from dagdefs.calls import Call, Effect
from dagdefs.errors import FlowError
from dagdefs.graph import Vertex
from dagdefs.nodes.contract import ANY_NAME, PortType, Reply, Result, Steps, SubRun, Wait
from dagdefs.outcomes import Outcome
from dagdefs.resumption import Reused
from dagdefs.scope import BYTES_PER_STEP, Scope
from dagdefs.trace import Echo
from dagdefs.values import Json, type_name, weigh, weigh_wrapped

logger = logging.getLogger(__name__)

Progress = Wait | Result | FlowError


class Execution:
    def __init__(
        self, vertex: Vertex, scope: Scope, sources: dict[str, str], reused: Reused | None = None
    ) -> None:
        """`sources` are the ids of the nodes that gave `scope.inputs`, by the same keys."""
        self.vertex = vertex
        self.scope = scope
        self.waiting_on: Wait | None = None
        self.size = 0
        """Bytes that its latest step took in or built."""
        self.echo: Echo | None = None
        """Set if its result is a value that history holds already."""
        self._sources: dict[str, str] | None = sources
        self._reused = reused
        self._steps: Steps | None = None
        self._counted = 0

    def advance(self, reply: Reply | None = None) -> Progress:
        self.size = reply.size if reply else 0
        try:
            progress = self._resume(reply) if reply else self._begin()
            self._check(progress)
        except FlowError as error:
            return error
        except Exception as error:
            node = self.vertex.node
            logger.exception("The %s node %s has a fault", node.type, node.id)
            return FlowError("internal_error", f"{node.type} raised {type(error).__name__}.")
        return progress

    def new_work(self) -> int:
        """The steps that it has spent since this was last asked."""
        steps, self._counted = self.scope.steps - self._counted, self.scope.steps
        return steps + self.size // BYTES_PER_STEP

    def is_writing(self) -> bool:
        if isinstance(self.waiting_on, SubRun):
            return True
        return isinstance(self.waiting_on, Call) and self.waiting_on.effect is not Effect.READ

    def annotated(self, outcome: Outcome) -> Outcome:
        """With what the node has said of itself and, the first time, where its inputs came from."""
        notes = self.scope.notes
        outcome.message, outcome.tally = outcome.message or notes.message, notes.tally
        outcome.inputs, self._sources = self._sources, None
        return outcome

    def _begin(self) -> Wait | Result:
        node = self.vertex.node
        if self._reused:
            return self._reused.replay(node, self.scope)
        if (takes := node.input_type()) and takes is not PortType.ANY:
            for key, value in self.scope.inputs.items():
                if type_name(value) != takes:
                    message = f"`{node.id}` takes {takes}, but `{key}` gave {type_name(value)}."
                    raise FlowError("type_mismatch", message)
        begun = node.run(self.scope)
        if isinstance(begun, Result):
            return begun
        self._steps = begun
        return self._resume(None)

    def _resume(self, reply: Reply | None) -> Wait | Result:
        assert self._steps is not None
        try:
            return self._steps.send(reply) if reply else next(self._steps)
        except StopIteration as end:
            result: Result = end.value
            return result

    def _check(self, progress: Wait | Result) -> None:
        if isinstance(progress, Result):
            self.echo = progress.echo or self._echo_of(progress.value)
            self._check_result(progress)
        elif isinstance(progress, Call):
            self.size += weigh_wrapped(progress.args)
        elif isinstance(progress, SubRun):
            self.size += weigh_wrapped(progress.request.body)
        elif not 0 < progress.ms <= 32 * limits.DURATION_MS:
            raise ValueError(f"cannot sleep for {progress.ms} ms")

    def _echo_of(self, value: Json) -> Echo | None:
        if value is self.scope.inputs:
            return Echo.KEYED_INPUTS
        return Echo.INPUT if value is self.scope.input else None

    def _check_result(self, result: Result) -> None:
        ports = self.vertex.ports
        if result.port is not None and result.port not in ports and ANY_NAME not in ports:
            raise ValueError(f"no port {result.port}")
        if not (
            (result.evidence is None or isinstance(result.evidence, dict))
            and (result.message is None or isinstance(result.message, str))
            and (result.fallback_from is None or isinstance(result.fallback_from, str))
        ):
            raise TypeError("history could not hold this result")
        if result.port and self.vertex.fails_at(result.port):
            node = self.vertex.node
            raise FlowError(result.port, f"`{node.id}` {node.refusals[result.port]}.")
        self.size += weigh_wrapped(result.evidence) if result.evidence else 0
        if self.echo is None:
            self.size += weigh(result.value)
        elif result.value is self.scope.inputs:
            # It is not stored again, but it is new and may be past a limit.
            self.scope.steps += weigh(result.value) // BYTES_PER_STEP
