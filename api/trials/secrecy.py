"""Keeps a back-test from telling a run's `sensitive` values to one who may not see them.

A draft could ask about them, with a predicate or by guessing a call's arguments, and the counts
would answer. So it may only tune the flow, and only where a predicate finds what the trace shows.
Even then it could send the run to nodes that are unchanged, and ask by themselves. So nothing is
told of what follows the first node that ends another way.
"""

from collections import defaultdict
from collections.abc import Iterator

from api.trials.changes import Change, turn_at
from api.trials.differences import are_same
from api.trials.edits import Edits
from api.trials.recording import Recording
from api.trials.simulation import Simulation
from api.trials.ways import way_taken
from api.trials.world import Unknown
from dagdefs.calls import WITHDRAWN
from dagdefs.evidence import Evidence
from dagdefs.nodes.contract import Reply
from dagdefs.outcomes import Outcome
from dagdefs.trace import NodeStatus, NodeTrace
from dagdefs.values import Json

_ADVICE = "which only an operator's back-test may use"
_PASSES_OR_FAILS = {NodeStatus.OK, NodeStatus.ERROR}


def check_edits(edits: Edits) -> None:
    if edits.has_new_output_schema or not edits.only_tunes:
        cause = "the draft changes more than comparisons and timing"
    elif edits.before.has_race and not edits.only_predicates:
        cause = "the draft changes the timing of a race"  # And so what is there to be read.
    else:
        return
    raise Unknown("masked", f"{cause}, and the run has sensitive values, {_ADVICE}")


def turn_in(
    run: Simulation, recording: Recording, edits: Edits, shown: dict[str, Evidence]
) -> Change | None:
    """Where the run first leaves its record. Raises Unknown unless that is by a branch."""
    errors: dict[str, list[str | None]] = defaultdict(list)
    for sent in run.sent:
        errors[sent.name].append(_error_of(sent.reply))
    for name, (within, outcome) in run.settled.items():
        if name in edits.predicates and not _is_shown(outcome.evidence, shown.get(name)):
            raise Unknown("masked", f"`{name}` may read a sensitive value, {_ADVICE}", name)
        if name not in recording.nodes:
            raise _departure()
        if turn := turn_at(name, way_taken(within.graph, outcome), recording):
            return turn
        _, node = recording.nodes[name]
        if name in edits.predicates and {outcome.status, node.status} == _PASSES_OR_FAILS:
            does = "passes, and failed" if outcome.status is NodeStatus.OK else "fails, and passed"
            return Change("branch", f"`{name}` {does} before", name)
        takes = (take for tape in recording.tapes.get(name, ()) for take in tape.takes)
        if not _ends_alike(outcome, node) or errors[name] != [_error_of(it.reply) for it in takes]:
            raise _departure()
    if run.root.ending is None:
        raise _departure()
    return None


def _departure() -> Unknown:
    """It names no node, since which one comes first could be the answer."""
    cause = "a node ends another way, and what follows may depend on a sensitive value"
    return Unknown("masked", f"{cause}, {_ADVICE}")


def _ends_alike(outcome: Outcome, node: NodeTrace) -> bool:
    is_error = outcome.status is NodeStatus.ERROR
    return outcome.status is node.status and not (is_error and outcome.reason != node.reason)


def _error_of(reply: Reply | None) -> str | None:
    if reply is None:
        return WITHDRAWN.code
    return reply.failure.code if reply.failure else None


def _is_shown(evidence: Evidence | None, shown: Evidence | None) -> bool:
    visible = list(_findings(shown or {}))
    return all(any(are_same(it, seen) for seen in visible) for it in _findings(evidence or {}))


def _findings(evidence: Evidence) -> Iterator[list[Json]]:
    if "found" in evidence:
        yield [evidence["data_source"], evidence["field_path"], evidence["found"]]
    for part in evidence.get("all") or evidence.get("any") or filter(None, [evidence.get("not")]):
        yield from _findings(part)
