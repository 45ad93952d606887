"""Undoes a run that has failed: node by node, the last to settle first.

A node settles after all that it depends on, so that is a reverse dependency order. A compensation
that fails does not stop the rest.
"""

import contextlib
from collections import deque
from collections.abc import Generator

from dagdefs import limits
from dagdefs.batches import UNDO, batch_of
from dagdefs.jobs import Debts
from dagdefs.ledger import Ledger
from dagdefs.nodes.contract import Handover, Node, Reply
from dagdefs.outcomes import Undoing
from dagdefs.plan import Batching, Plan
from dagdefs.subruns import Child, Lineage
from dagdefs.trace import CompensationStatus


class Unwinding:
    """To be asked only once every node has settled."""

    def __init__(self, plan: Plan, lineage: Lineage, ledger: Ledger) -> None:
        self._plan = plan
        self._lineage = lineage
        self._ledger = ledger
        self._events: deque[Undoing | Child] = deque()
        self._steps: Generator[None, Reply] | None = None
        self._is_waiting = False
        self._is_complete = True

    def next_event(self) -> Undoing | Child | None:
        self._begin_if_due()
        return self._events.popleft() if self._events else None

    def deliver(self, reply: Reply) -> None:
        with contextlib.suppress(StopIteration):
            if self._steps:
                self._steps.send(reply)

    def is_over(self) -> bool:
        self._begin_if_due()
        return not (self._is_waiting or self._events)

    def handover(self) -> Handover:
        if self._steps is None:
            return self._ledger.handover()
        ending = self._ledger.ending()
        return Handover(ending=ending) if self._is_complete else Handover.in_doubt(ending)

    def _begin_if_due(self) -> None:
        """A batch leaves that to its parent, which may yet catch the failure."""
        may_begin = self._ledger.owed and not self._plan.batch and self._steps is None
        if may_begin and not self._ledger.ending().has_succeeded:
            self._steps = self._undo_all()
            next(self._steps, None)

    def _undo_all(self) -> Generator[None, Reply]:
        self._is_waiting = True
        for node, debts in reversed(self._ledger.owed):
            status = CompensationStatus.UNKNOWN if debts.has_doubt else CompensationStatus.OK
            for start in range(0, len(debts.jobs), limits.BATCH_ITEMS):
                self._start(node, debts, start)
                handover = (yield).handover
                if handover is None or handover.ending.error:
                    status = CompensationStatus.FAILED
            self._events.append(Undoing(node_id=node.id, status=status, has_doubt=debts.has_doubt))
            self._is_complete &= status is CompensationStatus.OK
        self._is_waiting = False

    def _start(self, node: Node, debts: Debts, start: int) -> None:
        plan, jobs = self._plan, debts.jobs[::-1][start : start + limits.BATCH_ITEMS]
        batching = Batching(concurrency=node.undo_concurrency(), undoes=True)
        batch = batch_of(jobs, plan, f"{node.id}:{UNDO}", start, batching, plan.reaches_sensitive)
        child = self._lineage.child(node.id, batch)
        running = CompensationStatus.RUNNING
        self._events += [Undoing(node_id=node.id, status=running, sub_run=child.request_id), child]
