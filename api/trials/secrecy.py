"""Keeps a back-test from telling a run's `sensitive` values to one who may not see them.

A draft could ask about them, with a predicate or by guessing a call's arguments, and the counts
would answer. So it may only tune the flow, and only where a predicate finds what the trace shows.
"""

from collections.abc import Iterator

from api.trials.differences import are_same
from api.trials.edits import Edits
from api.trials.simulation import Simulation
from api.trials.world import Unknown
from dagdefs.evidence import Evidence
from dagdefs.values import Json

_ADVICE = "which only an operator's back-test may use"


def check_edits(edits: Edits) -> None:
    if not edits.only_tunes:
        cause = "the draft changes more than comparisons and timing"
        raise Unknown("masked", f"{cause}, and the run has sensitive values, {_ADVICE}")


def check_findings(edits: Edits, run: Simulation, shown: dict[str, Evidence]) -> None:
    """It names the first such node to run, since which others ran could be the answer."""
    for node_id, (_, outcome) in run.settled.items():
        if outcome.evidence and node_id in edits.predicates:
            visible = list(_findings(shown.get(node_id, {})))
            if not all(
                any(are_same(it, seen) for seen in visible) for it in _findings(outcome.evidence)
            ):
                raise Unknown(
                    "masked", f"`{node_id}` may read a sensitive value, {_ADVICE}", node_id
                )


def _findings(evidence: Evidence) -> Iterator[list[Json]]:
    if "found" in evidence:
        yield [evidence["data_source"], evidence["field_path"], evidence["found"]]
    for part in evidence.get("all") or evidence.get("any") or filter(None, [evidence.get("not")]):
        yield from _findings(part)
