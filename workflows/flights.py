"""Something that nodes are waiting for: an activity, a timer or a child workflow."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from temporalio import workflow
from temporalio.api.common.v1 import Payload
from temporalio.exceptions import CancelledError

from dagdefs.calls import WITHDRAWN, Call
from dagdefs.nodes.contract import Reply
from workflows.captions import Caption

End = Payload | BaseException


@dataclass(frozen=True, slots=True, eq=False)
class Flight:
    node_ids: Sequence[str]
    pending: asyncio.Future[Any]
    read: Callable[[End], Sequence[Reply]]
    """Gives a reply for each node."""
    is_write: bool = False
    is_local: bool = False
    withdraw: Callable[[], object] | None = None
    """By default, `pending` is cancelled."""
    calls: Mapping[str, Call] = field(default_factory=dict)
    """By node id, for our own activities, which a worker may hand back unsent."""

    def replies(self) -> Sequence[Reply]:
        if self.pending.cancelled():
            return self.read(CancelledError())
        if error := self.pending.exception():
            return self.read(error)
        result = self.pending.result()
        return self.read(result.payload if result else Payload())


def timer(node_id: str, ms: int) -> Flight:
    sleeping = asyncio.create_task(workflow.sleep(ms / 1000, summary=Caption(node_id)))
    return Flight([node_id], sleeping, lambda _: [Reply()])


def unsent(node_id: str) -> Flight:
    """Stands in for a call that was still queued when its run stopped, until it is aborted."""
    return Flight([node_id], asyncio.Future(), lambda _: [Reply(failure=WITHDRAWN)])
