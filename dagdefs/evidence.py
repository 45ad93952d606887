"""Judges a predicate from its evidence alone. A run does so once, and an audit again.

Evidence is a comparison (`found`, `operator`, `value`), a list of parts under `all` or `any`, one
part under `not`, or a switch's `cases`.
"""

from dagdefs.comparisons import Operator, compare
from dagdefs.errors import FlowError
from dagdefs.values import Json

Evidence = dict[str, Json]

DEFAULT_PORT = "default"


def holds(evidence: Evidence) -> bool:
    """Parts are read in order until one decides, so `present` can guard a later `gt`."""
    if "all" in evidence:
        return all(map(holds, evidence["all"]))
    if "any" in evidence:
        return any(map(holds, evidence["any"]))
    if "not" in evidence:
        return not holds(evidence["not"])
    return compare(
        evidence["found"],
        Operator(evidence["operator"]),
        evidence.get("value"),
        evidence.get("on_missing"),
        f"`{subject_of(evidence)}`",
    )


def matching_port(evidence: Evidence) -> str:
    """Where a switch goes."""
    matches = (case["port"] for case in evidence["cases"] if holds(evidence | case))
    return next(matches, DEFAULT_PORT)


def with_verdict(part: Evidence, shared: Evidence | None = None) -> Evidence:
    """A part, with whether it holds or else why it has no answer."""
    try:
        return part | {"holds": holds((shared or {}) | part)}
    except FlowError as error:
        return part | {"error": error.code}


def subject_of(evidence: Evidence) -> str:
    return str(evidence["field_path"] or evidence["data_source"])
