"""Writes into history what its own events would not show."""

from temporalio import workflow

from dagdefs.calls import Call
from dagdefs.outcomes import Outcome
from dagdefs.trace import NodeStatus
from workflows.messages import BUSINESS_KEY, JOURNAL_KEY, JournalPage, RunInput


class Journal:
    def __init__(self, run: RunInput) -> None:
        self._run = run
        self._outcomes: list[tuple[int, Outcome]] = []
        self._calls: dict[str, Call] = {}
        self.business_key = run.business_key

    def note_outcome(self, outcome: Outcome) -> None:
        self._outcomes.append((workflow.time_ns() // 1_000_000, outcome))
        if outcome.message is not None and outcome.status is NodeStatus.OK:
            workflow.logger.info("%s logs %r", outcome.node_id, outcome.message)

    def note_call(self, activity_id: str, call: Call) -> None:
        self._calls[activity_id] = call

    def note_business_key(self, key: str) -> None:
        self.business_key = key
        workflow.upsert_search_attributes([BUSINESS_KEY.value_set(key)])

    def flush(self) -> None:
        if not (self._outcomes or self._calls):
            return
        page = JournalPage(
            request_id=self._run.request_id,
            inline_bytes=self._run.inline_bytes,
            outcomes=self._outcomes,
            calls=self._calls,
            business_key=self.business_key,
        )
        workflow.upsert_memo({JOURNAL_KEY: page})
        self._outcomes, self._calls = [], {}
