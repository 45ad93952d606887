"""Says in plain words why a node ran or did not, from its trace alone."""

from dagdefs.comparisons import Operator
from dagdefs.errors import shorten
from dagdefs.evidence import DEFAULT_PORT, Evidence, subject_of
from dagdefs.trace import CompensationStatus, NodeStatus, NodeTrace, RunStatus, SkipReason, Trace
from dagdefs.values import Json, as_text, dump_json
from dagdefs.wording import counted

# What to say of the value when the comparison holds, and when it does not.
_RELATIONS = {
    Operator.EQ: ("equal to", "not"),
    Operator.NEQ: ("not", "equal to"),
    Operator.GT: ("above", "not above"),
    Operator.GTE: ("at least", "below"),
    Operator.LT: ("below", "not below"),
    Operator.LTE: ("at most", "above"),
    Operator.IN: ("one of", "not one of"),
    Operator.NOT_IN: ("not one of", "one of"),
}
_STOPS = {
    "race_lost": "another input won the race",
    "timeout": "the flow's time ran out",
    RunStatus.TIMED_OUT: "the flow's time ran out",
    RunStatus.CANCELLED: "the run was cancelled",
    RunStatus.TERMINATED: "the run was terminated",
    "outcome_unknown": "the run ended, and the backend may or may not have acted",
}
_COMPENSATIONS = {
    CompensationStatus.RUNNING: "It is being undone.",
    CompensationStatus.OK: "It was undone afterwards.",
    CompensationStatus.FAILED: "Undoing it failed.",
    CompensationStatus.UNKNOWN: "Something that it may have done is not known to be undone.",
}


class Explainer:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._nodes = {node.node_id: node for node in trace.nodes}

    def why(self, node: NodeTrace) -> str:
        undone = f" {_COMPENSATIONS[node.compensation.status]}" if node.compensation else ""
        return self._why_ended(node) + undone

    def _why_ended(self, node: NodeTrace) -> str:
        if node.settled:
            return "Not sent again: an operator found that it had happened, and gave its result."
        return f"Reused from the earlier run. {self._why(node)}" if node.reused else self._why(node)

    def _why(self, node: NodeTrace) -> str:
        match node.status:
            case NodeStatus.PENDING:
                return "Has not started yet."
            case NodeStatus.RUNNING if node.type == "wait.signal":
                return "Is waiting for its signal."
            case NodeStatus.RUNNING:
                return "Is still running."
            case NodeStatus.SKIPPED:
                return f"Skipped: {self._why_skipped(node)}."
            case NodeStatus.CANCELLED:
                return f"Cancelled: {_STOPS.get(node.reason or '', 'the run failed')}."
            case NodeStatus.ERROR if node.reason == "guard_failed":
                return f"Failed: {self._grounds(node, False)}."
            case NodeStatus.ERROR:
                return f"Failed with {node.reason}: {node.message}"
            case NodeStatus.FALLBACK:
                return f"Used a fallback after {node.reason}."
            case NodeStatus.PARTIAL:
                return "Ran without a required slot, which was skipped."
        return self._why_ran(node)

    def _why_ran(self, node: NodeTrace) -> str:
        if port := self._trace.branch_taken.get(node.node_id):
            return f"Took {port}: {self._grounds(node, port != 'no')}."
        if node.evidence:
            passed = node.evidence.get("holds", True)
            return f"{'Passed' if passed else 'Dropped'} its input: {self._grounds(node, passed)}."
        if items := node.items:
            total = counted(items.total, "item")
            return f"Went through {total}, of which {items.failed or 'none'} failed."
        if node.layer == 0:
            return "Started the run."
        attempts = len(node.attempts or ())
        return (
            f"Succeeded on attempt {attempts}."
            if attempts > 1
            else "Ran once its inputs were ready."
        )

    def _why_skipped(self, node: NodeTrace) -> str:
        cause = self._nodes.get(node.caused_by or "")
        if cause is None:
            return _STOPS.get(self._trace.status, "the run failed")
        match node.reason:
            case SkipReason.BRANCH_NOT_TAKEN:
                port = self._trace.branch_taken[cause.node_id]
                return f"{cause.node_id} took {port}, because {self._grounds(cause, port != 'no')}"
            case SkipReason.FILTERED:
                return f"{cause.node_id} dropped its input, because {self._grounds(cause, False)}"
            case SkipReason.DEPENDENCY_SKIPPED:
                return f"it depends on {cause.node_id}, which was skipped"
            case SkipReason.SLOT_MISSING:
                return f"{cause.node_id} lacked a required slot, so no call below it was made"
            case SkipReason.UPSTREAM_FAILED:
                return f"{cause.node_id}, above it, failed with {cause.reason}"
        return f"the run had failed at {cause.node_id}"

    def _grounds(self, node: NodeTrace, held: bool) -> str:
        if node.evidence and node.evidence.keys() & {"operator", "cases", "all", "any", "not"}:
            return describe(node.evidence, held)
        if node.type == "router.try":
            caught = self._trace.branch_taken[node.node_id] == "error"
            return "a failure reached it" if caught else "nothing above it failed"
        if node.type == "wait.signal":
            return f"{node.answered_by} answered" if node.answered_by else "no signal came in time"
        return "that is how its type judged its input"


def describe(evidence: Evidence, held: bool) -> str:
    """Such as "tier was standard, not premium". Only the parts that decided are told."""
    if "cases" in evidence:
        match = next((case for case in evidence["cases"] if case.get("holds")), None)
        if match:
            return describe(
                {key: evidence[key] for key in evidence.keys() - {"cases"}} | match, True
            )
        return f"{_finding(evidence)}, which left only {DEFAULT_PORT}"
    if "not" in evidence:
        return describe(evidence["not"], not held)
    if parts := evidence.get("all") or evidence.get("any"):
        deciding = [part for part in parts if part.get("holds") == held]
        one_is_enough = held == ("any" in evidence)
        return " and ".join(
            describe(part, held) for part in deciding[: 1 if one_is_enough else None]
        )
    if (relation := _RELATIONS.get(evidence["operator"])) is None:
        return _finding(evidence)
    if evidence["found"] is None and "on_missing" in evidence:
        return f"{_finding(evidence)}, which counts as {evidence['on_missing']}"
    if relation[not held] == "equal to":
        return _finding(evidence)
    return f"{_finding(evidence)}, {relation[not held]} {_shown(evidence['value'])}"


def _finding(evidence: Evidence) -> str:
    found = evidence["found"]
    return f"{subject_of(evidence)} was {'missing' if found is None else _shown(found)}"


def _shown(value: Json) -> str:
    is_plain = isinstance(value, str) and value.isprintable() and value and value == value.strip()
    return shorten(as_text(value) if is_plain else dump_json(value).decode(), 120)
