"""Undoes a run that has failed: node by node, the last to settle first.

A node settles after all that it depends on, so that is a reverse dependency order. A compensation
that fails does not stop the rest.
"""

from collections import deque
from collections.abc import Generator, Sequence

from dagdefs import limits
from dagdefs.batches import UNDO, batch_of
from dagdefs.jobs import Debts
from dagdefs.nodes.contract import Node, Reply
from dagdefs.outcomes import Undoing
from dagdefs.plan import Batching, Plan
from dagdefs.subruns import Child, Lineage
from dagdefs.trace import CompensationStatus


class Unwinding:
    def __init__(self, plan: Plan, lineage: Lineage, owed: Sequence[tuple[Node, Debts]]) -> None:
        self.events: deque[Undoing | Child] = deque()
        self.is_waiting = True
        self.is_complete = True
        self._plan = plan
        self._lineage = lineage
        self._steps = self._undo_all(owed)
        next(self._steps, None)

    def deliver(self, reply: Reply) -> None:
        try:
            self._steps.send(reply)
        except StopIteration:
            return

    def _undo_all(self, owed: Sequence[tuple[Node, Debts]]) -> Generator[None, Reply]:
        for node, debts in reversed(owed):
            status = CompensationStatus.UNKNOWN if debts.has_doubt else CompensationStatus.OK
            for start in range(0, len(debts.jobs), limits.BATCH_ITEMS):
                self._start(node, debts, start)
                handover = (yield).handover
                if handover is None or handover.ending.error:
                    status = CompensationStatus.FAILED
            self.events.append(Undoing(node_id=node.id, status=status))
            self.is_complete &= status is CompensationStatus.OK
        self.is_waiting = False

    def _start(self, node: Node, debts: Debts, start: int) -> None:
        plan, jobs = self._plan, debts.jobs[::-1][start : start + limits.BATCH_ITEMS]
        batching = Batching(concurrency=node.undo_concurrency(), undoes=True)
        batch = batch_of(jobs, plan, f"{node.id}:{UNDO}", start, batching, plan.reaches_sensitive)
        child = self._lineage.child(node.id, batch)
        running = CompensationStatus.RUNNING
        self.events += [Undoing(node_id=node.id, status=running, sub_run=child.request_id), child]
