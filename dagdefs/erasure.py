"""Parts a trace into its skeleton, which is kept for ever, and the values that can be erased."""

from collections.abc import Callable
from dataclasses import replace

from dagdefs.evidence import Evidence
from dagdefs.model import Model
from dagdefs.plan import Plan
from dagdefs.record import RunRecord
from dagdefs.trace import Ending, NodeTrace, Request, Trace
from dagdefs.values import Json, dump_json

ERASED = "[erased]"

_LISTS = ("all", "any", "cases")
_FORMS = (*_LISTS, "not", "operator")
_KEYS = {*_FORMS, "data_source", "field_path", "on_missing", "port", "found", "value"}
_KEYS |= {"holds", "error", "withheld"}

Written = dict[str, Json]
"""A node, or a part of its predicate, as the definition has it."""


class TraceValues(Model):
    """All in a trace that came from the run's data."""

    business_key: str | None = None
    error: str | None = None
    messages: dict[str, str] = {}
    evidence: dict[str, Evidence] = {}


def values_of(trace: Trace) -> TraceValues:
    return TraceValues(
        business_key=trace.business_key,
        error=trace.error.message if trace.error else None,
        messages={it.node_id: it.message for it in trace.nodes if it.message is not None},
        evidence={it.node_id: it.evidence for it in trace.nodes if it.evidence is not None},
    )


def with_values(trace: Trace, values: TraceValues) -> Trace:
    def filled(node: NodeTrace) -> NodeTrace:
        if node.message is None and node.evidence is None:
            return node
        message, evidence = values.messages.get(node.node_id), values.evidence.get(node.node_id)
        return node.model_copy(update={"message": message, "evidence": evidence})

    error = trace.error and trace.error.model_copy(update={"message": values.error})
    nodes = tuple(map(filled, trace.nodes))
    return trace.model_copy(
        update={"business_key": values.business_key, "error": error, "nodes": nodes}
    )


def skeleton_of(trace: Trace, plan: Plan) -> Trace:
    """Still says what ran, when and which way. Of evidence it keeps what the definition fixed."""
    values = values_of(trace)
    written = {node["id"]: node for node in plan.definition.nodes}
    erased = TraceValues(
        business_key=values.business_key and ERASED,
        error=ERASED,
        messages=dict.fromkeys(values.messages, ERASED),
        evidence={name: _erased(it, written[name]) for name, it in values.evidence.items()},
    )
    return with_values(trace, erased)


def erased(record: RunRecord) -> RunRecord:
    trace = skeleton_of(record.trace, record.plan)
    ending = record.ending and ending_in(trace)
    emptied = replace(record, request=Request(), data={}, signals=())
    return replace(emptied, trace=trace, ending=ending, is_erased=True)


def ending_in(trace: Trace) -> Ending:
    """Without its answer, which a trace does not hold."""
    return Ending(status=trace.status, error=trace.error, skipped_slots=trace.skipped_slots)


def has_form_of(evidence: Evidence, written: Written) -> bool:
    """Whether it is a predicate's, part for part. A plugin may give evidence of any shape."""
    forms = [form for form in _FORMS if form in evidence]
    if not forms or forms != [form for form in _FORMS if written.get(form)]:
        return False
    parts, as_written = _parts(evidence), _parts(written)
    fits = evidence.keys() <= _KEYS and len(parts) == len(as_written)
    return fits and all(map(has_form_of, parts, as_written))


def _parts(predicate: Evidence) -> list[Evidence]:
    listed = [part for form in _LISTS for part in predicate.get(form) or ()]
    return [*listed, predicate["not"]] if predicate.get("not") else listed


def is_templated(written: Json) -> bool:
    return b"{{" in dump_json(written)


def map_parts(
    evidence: Evidence, written: Written, change: Callable[[Evidence, Written], Evidence]
) -> Evidence:
    """Gives `change` each part of a predicate's evidence, beside that part of its definition."""
    below: Evidence = {}
    if "not" in evidence:
        below["not"] = map_parts(evidence["not"], written["not"], change)
    for form in evidence.keys() & _LISTS:
        pairs = zip(evidence[form], written[form], strict=True)
        below[form] = [map_parts(part, as_written, change) for part, as_written in pairs]
    return change(evidence | below, written)


def _erased(evidence: Evidence, written: Written) -> Evidence:
    if not has_form_of(evidence, written):
        return {"withheld": "erased"}
    return map_parts(evidence, written, _erased_part)


def _erased_part(part: Evidence, written: Written) -> Evidence:
    gone = {"found": ERASED} if part.get("found") is not None else {}
    if "value" in part and ("value" not in written or is_templated(written["value"])):
        gone["value"] = ERASED
    return part | gone | {"withheld": "erased"} if gone else part
