"""What the Temporal UI says of a run, in Markdown. It is never encrypted, so it holds no data."""

import re
from collections import OrderedDict
from itertools import islice
from urllib.parse import quote

from dagdefs.calls import Call
from dagdefs.errors import shorten
from dagdefs.outcomes import Outcome, StartTimer, Undoing
from dagdefs.scheduler import Event
from dagdefs.subruns import Child
from dagdefs.trace import NodeStatus

_MOST_NAMED = 10


class Caption(str):
    """Text that the codec leaves readable."""

    __slots__ = ()


def run_summary(flow: str, version: int) -> Caption:
    return Caption(f"{_literal(flow[:45])} v{version}")


def run_details(request_id: str, description: str | None, canvas_url: str | None) -> Caption | None:
    parts = [_literal(shorten(description, 300))] if description else []
    if canvas_url:
        url = f"{quote(canvas_url.rstrip('/'), safe=':/[]%')}/?replay={quote(request_id, safe='')}"
        parts.append(f"[Replay this run on the canvas]({url})")
    return Caption("\n\n".join(parts)) if parts else None


class Progress:
    """Which nodes are running, waiting or failed. Neither method costs more in a larger flow."""

    def __init__(self, nodes: int) -> None:
        self._nodes = nodes
        self._settled = 0
        # A plain dict would have to step over every entry that has been deleted from its front.
        self._running: OrderedDict[str, str] = OrderedDict()
        self._waiting: OrderedDict[str, str] = OrderedDict()
        self._failed: OrderedDict[str, str] = OrderedDict()

    def note(self, event: Event) -> None:
        if isinstance(event, Call):
            self._waiting.pop(event.node_id, None)
            self._running[event.node_id] = event.adapter
        elif isinstance(event, Child):
            self._running[event.node_id] = event.plan.flow
        elif isinstance(event, Undoing):
            self._running.pop(event.node_id, None)
        elif isinstance(event, StartTimer):
            why = " before a retry" if self._running.pop(event.node_id, None) else ""
            self._waiting[event.node_id] = f"{event.ms} ms{why}"
        elif isinstance(event, Outcome) and event.status is not NodeStatus.RUNNING:
            self._settle(event)

    def markdown(self) -> str:
        groups = (("Running", self._running), ("Waiting", self._waiting), ("Failed", self._failed))
        lines = [f"**{title}:** {_listed(nodes)}" for title, nodes in groups if nodes]
        return "\n\n".join([*lines, f"{self._settled} of {self._nodes} nodes have settled."])

    def _settle(self, outcome: Outcome) -> None:
        self._settled += 1
        self._running.pop(outcome.node_id, None)
        self._waiting.pop(outcome.node_id, None)
        if outcome.status is NodeStatus.ERROR:
            self._failed[outcome.node_id] = outcome.reason or "error"


def _listed(nodes: OrderedDict[str, str]) -> str:
    named = [_literal(f"{node} ({note})") for node, note in islice(nodes.items(), _MOST_NAMED)]
    more = f" and {len(nodes) - len(named)} more" if len(nodes) > len(named) else ""
    return ", ".join(named) + more


def _literal(text: str) -> str:
    """A code span, since a backslash does not keep an address from becoming a link."""
    text = " ".join(text.split())
    if "`" not in text:
        return f"`{text}`" if text else ""
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"
