"""Judges a run's predicates again, from their evidence and the definition that ran."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dagdefs.definition import Definition
from dagdefs.erasure import Written, has_form_of, is_templated, map_parts
from dagdefs.errors import FlowError
from dagdefs.evidence import Evidence, holds, matching_port, with_verdict
from dagdefs.explain import Explainer
from dagdefs.trace import NodeStatus, NodeTrace, Trace
from dagdefs.values import dump_json

_JUDGES = ("decision", "router.switch", "router.filter", "util.guard")
_FIXED = {"data_source": "input", "field_path": "", "on_missing": None}
_FIXED |= {"operator": None, "port": None}


class Contradiction(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Finding:
    node_id: str
    why: str
    withheld: str | None
    """`masked` or `erased`, if that kept it from being judged again."""


def predicates_in(definition: Definition) -> dict[str, Written]:
    return {node["id"]: node for node in definition.nodes if node["type"] in _JUDGES}


def review(trace: Trace, predicates: Mapping[str, Written]) -> Iterator[Finding]:
    explainer = Explainer(trace)
    for node in trace.nodes:
        if (written := predicates.get(node.node_id)) is None:
            continue
        if node.evidence:
            withheld = _review(node, node.evidence, written, trace)
            yield Finding(node.node_id, explainer.why(node), withheld)
        elif node.status is NodeStatus.OK:
            raise Contradiction(f"`{node.node_id}` ran, but has no evidence")


def _review(node: NodeTrace, evidence: Evidence, written: Written, trace: Trace) -> str | None:
    withheld: list[str] = []

    def check(part: Evidence, as_written: Written) -> Evidence:
        withheld.extend([part["withheld"]] if "withheld" in part else [])
        if field := _departure(part, as_written):
            raise Contradiction(f"the `{field}` in `{node.node_id}`'s evidence is not as defined")
        if _is_misjudged(part):
            raise Contradiction(f"a part of `{node.node_id}`'s evidence has the wrong verdict")
        return part

    if not has_form_of(evidence, written):
        raise Contradiction(f"the evidence of `{node.node_id}` is not for its predicate")
    map_parts(evidence, written, check)
    if withheld:
        return withheld[0]
    went, should = _recorded(node, evidence, trace), _judged(node, evidence)
    if went != should:
        raise Contradiction(f"`{node.node_id}` gave {went}, but its evidence gives {should}")
    return None


def _departure(part: Evidence, written: Written) -> str | None:
    """The first field that the definition fixes and the evidence has otherwise."""
    for field, default in _FIXED.items():
        is_due = field in part or (field == "on_missing" and "found" in part)
        if is_due and part.get(field) != written.get(field, default):
            return field
    is_fixed = "operator" in part and not is_templated(written.get("value"))
    compares = is_fixed and part["operator"] not in ("present", "absent")
    if compares and dump_json(part.get("value")) != dump_json(written.get("value")):
        return "value"
    return None


def _is_misjudged(part: Evidence) -> bool:
    """Only for a comparison whose values are all there."""
    if "found" not in part or "withheld" in part:
        return False
    compared = [it for it in part.get("cases", [part]) if "withheld" not in it and "holds" in it]
    return any(with_verdict({}, part | it).get("holds") != it["holds"] for it in compared)


def _recorded(node: NodeTrace, evidence: Evidence, trace: Trace) -> str | None:
    if node.status is NodeStatus.ERROR:
        return "no" if node.reason == "guard_failed" else node.reason
    if node.type in ("decision", "router.switch"):
        return trace.branch_taken.get(node.node_id)
    return "yes" if evidence.get("holds", True) else "no"


def _judged(node: NodeTrace, evidence: Evidence) -> str:
    try:
        if node.type == "router.switch":
            return matching_port(evidence)
        return "yes" if holds(evidence) else "no"
    except FlowError as error:
        return error.code
