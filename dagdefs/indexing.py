"""Whether a run's business key may go where nothing can mask it, as into a search attribute."""

from dagdefs.copies import Copies
from dagdefs.fieldpath import FieldPath
from dagdefs.plan import Plan
from dagdefs.taint import (
    WHOLE,
    Taint,
    at,
    below,
    header_in_lower_case,
    of_template,
    sensitive_paths,
    union,
)
from dagdefs.trace import Request


def may_index(plan: Plan, request: Request, business_key: str | None) -> bool:
    """It is decided at the start, when any node's output might yet hold a `sensitive` value."""
    if not plan.is_sensitive:
        return True
    taint = union(_in_request(plan, path) for path in sensitive_paths(plan))

    def read(path: FieldPath) -> Taint:
        return below(taint, header_in_lower_case(path)[1:]) if path[:1] == ("request",) else WHOLE

    copies = Copies()
    copies.learn(dict(request), taint)
    return not (of_template(plan.definition.business_key, read) or copies.find(business_key))


def _in_request(plan: Plan, path: FieldPath) -> Taint:
    """A backend's reply is new. Any other node may be passing on some part of the request."""
    if path[:1] == ("request",):
        return at(path[1:])
    calls = {it["id"] for it in plan.definition.nodes if it["type"] in ("slot", "adapter")}
    return frozenset() if len(path) > 1 and path[1] in calls else WHOLE
