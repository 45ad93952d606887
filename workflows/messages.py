"""What the `Flow` workflow takes, writes into its history and gives back."""

from typing import Self

from temporalio.common import SearchAttributeKey

from dagdefs.calls import Call, RunData
from dagdefs.nodes.contract import Handover
from dagdefs.outcomes import Outcome, Undoing
from dagdefs.resumption import Resumption
from dagdefs.trace import Ending, Parent, Request, Signal

WORKFLOW_TYPE = "Flow"
JOURNAL_KEY = "journal"
SIGNAL_UPDATE = "signal"

FLOW_NAME = SearchAttributeKey.for_keyword("FlowName")
FLOW_VERSION = SearchAttributeKey.for_int("FlowVersion")
BUSINESS_KEY = SearchAttributeKey.for_keyword("BusinessKey")
FAILED_NODE = SearchAttributeKey.for_keyword("FailedNode")
ERROR_CODE = SearchAttributeKey.for_keyword("ErrorCode")
PENDING_APPROVALS = SearchAttributeKey.for_int("PendingApprovals")


class RunInput(RunData):
    """The first argument. The second is the plan."""

    version: int
    request: Request
    business_key: str | None = None
    """Known at the start if it comes from the request alone."""
    caller: str | None = None
    """Who started it, for the audit log."""
    indexes_key: bool = True
    """Whether the business key may become a search attribute, which no codec or mask covers."""
    trace_context: dict[str, str] = {}
    resumption: Resumption | None = None
    parent: Parent | None = None
    seed: str | None = None
    """Of a sub-run's idempotency keys."""

    @property
    def blob_owner(self) -> str:
        """A parent's history holds a sub-run's input and result, and may long outlive it."""
        return self.parent.request_id if self.parent else self.request_id


class SignalMessage(RunData):
    """The argument of the workflow's one update. Unlike a Temporal signal, that can be refused."""

    signal: Signal


class JournalPage(RunData):
    """Outcomes since the last page, each with its time in epoch milliseconds.

    Python's SDK has no marker for a side effect, but every memo upsert stays in history, and costs
    no workflow task.
    """

    outcomes: list[tuple[int, Outcome]]
    calls: dict[str, Call] = {}
    """By activity id, for local and outside activities, whose events do not describe them."""
    business_key: str | None = None
    undoings: list[Undoing] = []


class RunResult(RunData):
    """The workflow's result or, for a run that failed, the detail of its error."""

    ending: Ending | None = None
    handover: Handover | None = None
    """A sub-run gives this, which holds its ending."""
    journal: JournalPage | None = None
    """The last page. In the memo it would cost Temporal an event and a write to its index."""

    @classmethod
    def of(cls, run: RunInput, handover: Handover, journal: JournalPage | None = None) -> Self:
        return cls(
            request_id=run.blob_owner,
            inline_bytes=run.inline_bytes,
            ending=None if run.parent else handover.ending,
            handover=handover if run.parent else None,
            journal=journal,
        )

    def told(self) -> Ending:
        ending = self.handover.ending if self.handover else self.ending
        assert ending
        return ending


def activity_id(node_id: str, attempt: int) -> str:
    return node_id if attempt == 1 else f"{node_id}#{attempt}"


def node_of(activity_id: str) -> str:
    return activity_id.partition("#")[0]
