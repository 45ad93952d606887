"""What a resumed run takes over from the run before it. `dagdefs.resuming` chooses that."""

from dataclasses import dataclass

from dagdefs.calls import Call
from dagdefs.errors import FlowError
from dagdefs.model import Model
from dagdefs.nodes.contract import OUT, Node, Result
from dagdefs.outcomes import Outcome
from dagdefs.scope import Scope
from dagdefs.trace import Echo, NodeStatus, Signal


@dataclass(slots=True)
class Reused(Outcome):
    """How a node ended in an earlier run."""

    calls: tuple[Call, ...] = ()
    """What it sent. Masking needs that to recognise a value that a backend sent back."""
    is_settled: bool = False
    """An operator gave its result."""
    answered_by: int | None = None
    """Which of its calls succeeded: 0 for its own, or a fallback's position."""
    sub_runs: tuple[str, ...] = ()

    def replay(self, node: Node, scope: Scope) -> Result:
        """Stands in for the node's own `run`."""
        scope.notes.tally = self.tally
        if self.debts:
            scope.notes.adopt(self.debts)
        elif self.answered_by is not None:  # The run was stopped before it could note its debt.
            node.note_answer(scope, self.answered_by, self.output)
        if self.status is NodeStatus.ERROR:
            raise FlowError(self.reason or "", self.message or "", self.evidence)
        given = scope.request.body if node.accepts is None else scope.input
        echoes = {None: self.output, Echo.INPUT: given, Echo.KEYED_INPUTS: scope.inputs}
        return Result(
            echoes[self.echo],
            port=None if self.dropped else self.port or next(iter(node.output_types()), OUT),
            evidence=self.evidence,
            message=self.message,
            fallback_from=self.reason if self.status is NodeStatus.FALLBACK else None,
            echo=self.echo,
        )


class Resumption(Model):
    resumed_from: str
    first_request_id: str
    """Idempotency keys are made from it, however often the run is resumed."""
    reused: dict[str, Reused] = {}
    sub_runs: "dict[str, Resumption]" = {}
    """By key, for those of the nodes that run again."""
    owing: dict[str, str] = {}
    """Those among them that may have left something to undo: each one's node, by its key."""
    signals: tuple[Signal, ...] = ()
