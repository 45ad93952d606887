"""Writes into history what its own events would not show."""

from temporalio import workflow

from dagdefs.calls import Call
from dagdefs.graph import Graph
from dagdefs.nodes.calls import AdapterNode, Slot
from dagdefs.nodes.request import RequestNode, Source
from dagdefs.outcomes import Outcome
from dagdefs.trace import NodeStatus
from workflows.messages import BUSINESS_KEY, JOURNAL_KEY, JournalPage, RunInput


class Journal:
    def __init__(self, run: RunInput, graph: Graph) -> None:
        self._run = run
        self._graph = graph
        self._outcomes: list[tuple[int, Outcome]] = []
        self._calls: dict[str, Call] = {}
        self.business_key = run.business_key
        self.has_news = False
        """Until it has, the next page can wait: the activities' own events say as much."""

    def note_outcome(self, outcome: Outcome) -> None:
        if self._run.resumption and outcome.node_id in self._run.resumption.reused:
            return  # The run's input has it.
        self._outcomes.append((workflow.time_ns() // 1_000_000, outcome))
        self.has_news |= not self._is_evident(outcome)
        if outcome.message is not None and outcome.status is NodeStatus.OK:
            workflow.logger.info("%s logs %r", outcome.node_id, outcome.message)

    def note_calls(self, calls: dict[str, Call]) -> None:
        self._calls |= calls
        self.has_news = True

    def note_business_key(self, key: str) -> None:
        self.business_key, self.has_news = key, True
        if self._run.indexes_key:
            workflow.upsert_search_attributes([BUSINESS_KEY.value_set(key)])

    def flush(self) -> None:
        page = JournalPage(
            request_id=self._run.request_id,
            inline_bytes=self._run.inline_bytes,
            outcomes=self._outcomes,
            calls=self._calls,
            business_key=self.business_key,
        )
        workflow.upsert_memo({JOURNAL_KEY: page})
        self._outcomes, self._calls, self.has_news = [], {}, False

    def _is_evident(self, outcome: Outcome) -> bool:
        node = self._graph.by_id[outcome.node_id].node
        is_plain = outcome.status in (NodeStatus.RUNNING, NodeStatus.OK)
        return is_plain and type(node) in (RequestNode, Source, AdapterNode, Slot)
