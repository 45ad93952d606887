"""What a resumed run takes over from the run before it. `dagdefs.resuming` chooses that."""

from dagdefs.calls import Call
from dagdefs.errors import FlowError
from dagdefs.model import Model
from dagdefs.nodes.contract import OUT, Node, Result
from dagdefs.outcomes import Outcome
from dagdefs.scope import Scope
from dagdefs.trace import Echo, NodeStatus


class Reused(Outcome):
    """How a node ended in an earlier run."""

    calls: tuple[Call, ...] = ()
    """What it sent. Masking needs that to recognise a value that a backend sent back."""
    is_settled: bool = False
    """An operator gave its result."""

    def replay(self, node: Node, scope: Scope) -> Result:
        """Stands in for the node's own `run`."""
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
