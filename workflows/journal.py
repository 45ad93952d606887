"""Writes into history what its own events would not show."""

from temporalio import workflow

from dagdefs.calls import Call
from dagdefs.graph import Graph
from dagdefs.nodes.calls import AdapterNode, Slot
from dagdefs.nodes.request import RequestNode, Source
from dagdefs.nodes.wait import WaitSignal
from dagdefs.outcomes import Outcome, Undoing
from dagdefs.taint import MASKED
from dagdefs.trace import NodeStatus
from workflows.messages import BUSINESS_KEY, JOURNAL_KEY, PENDING_APPROVALS, JournalPage, RunInput


class Journal:
    def __init__(self, run: RunInput, graph: Graph) -> None:
        self._run = run
        self._graph = graph
        self._outcomes: list[tuple[int, Outcome]] = []
        self._calls: dict[str, Call] = {}
        self._undoings: list[Undoing] = []
        self._approvals: set[str] = set()
        self.business_key = run.business_key
        self.has_news = False
        """Until it has, the next page can wait: the activities' own events say as much."""

    def note_outcome(self, outcome: Outcome) -> None:
        if self._run.resumption and outcome.node_id in self._run.resumption.reused:
            return  # The run's input has it.
        self._outcomes.append((workflow.time_ns() // 1_000_000, outcome))
        self.has_news |= not self._is_evident(outcome)
        node = self._graph.by_id[outcome.node_id].node
        if isinstance(node, WaitSignal):
            self._note_wait(node, outcome.status)
        elif outcome.message is not None and outcome.status is NodeStatus.OK:
            # Only the whole record can tell which messages quote a sensitive value.
            shown = MASKED if self._graph.plan.is_sensitive else outcome.message
            workflow.logger.info("%s logs %r", outcome.node_id, shown)

    def note_undoing(self, undoing: Undoing) -> None:
        self._undoings.append(undoing)
        self.has_news = True

    def note_calls(self, calls: dict[str, Call]) -> None:
        self._calls |= calls
        self.has_news = True

    def note_business_key(self, key: str) -> None:
        self.business_key, self.has_news = key, True
        if self._run.indexes_key:
            workflow.upsert_search_attributes([BUSINESS_KEY.value_set(key)])

    def flush(self) -> None:
        workflow.upsert_memo({JOURNAL_KEY: self.turn_page()})

    def turn_page(self) -> JournalPage:
        page = JournalPage(
            request_id=self._run.request_id,
            inline_bytes=self._run.inline_bytes,
            outcomes=self._outcomes,
            calls=self._calls,
            business_key=self.business_key,
            undoings=self._undoings,
        )
        self._outcomes, self._calls, self._undoings, self.has_news = [], {}, [], False
        return page

    def _note_wait(self, node: WaitSignal, status: NodeStatus) -> None:
        if node.approval and (status is NodeStatus.RUNNING or node.id in self._approvals):
            self._approvals ^= {node.id}
            workflow.upsert_search_attributes([PENDING_APPROVALS.value_set(len(self._approvals))])

    def _is_evident(self, outcome: Outcome) -> bool:
        node = self._graph.by_id[outcome.node_id].node
        is_plain = outcome.status in (NodeStatus.RUNNING, NodeStatus.OK)
        return is_plain and type(node) in (RequestNode, Source, AdapterNode, Slot)
