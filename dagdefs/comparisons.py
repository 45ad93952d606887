"""The ten operators. They need only a predicate's evidence, so an audit can apply them again."""

import operator
import re
from datetime import UTC, datetime
from decimal import Decimal
from enum import StrEnum

from dagdefs.errors import FlowError
from dagdefs.values import Json, as_decimal, as_text, type_name


class Operator(StrEnum):
    EQ = "eq"
    NEQ = "neq"
    GT = "gt"
    GTE = "gte"
    LT = "lt"
    LTE = "lte"
    IN = "in"
    NOT_IN = "not_in"
    PRESENT = "present"
    ABSENT = "absent"


ORDERINGS = {
    Operator.GT: operator.gt,
    Operator.GTE: operator.ge,
    Operator.LT: operator.lt,
    Operator.LTE: operator.le,
}
_HOLD_WHEN_ABSENT = {Operator.NEQ, Operator.NOT_IN, Operator.ABSENT}
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}($|[Tt ])")


def compare(found: Json, op: Operator, value: Json, on_missing: str | None, subject: str) -> bool:
    """`found` is None for a field that is null or missing. `subject` names it in errors."""
    if found is None:
        if on_missing == "error" or (on_missing is None and op in ORDERINGS):
            raise FlowError("context_miss", f"{subject} is missing.")
        return on_missing == "yes" if on_missing else op in _HOLD_WHEN_ABSENT
    if op in ORDERINGS:
        left, right = orderable(found), orderable(value)
        if left is None or type(left) is not type(right):
            sides = f"{subject} is {type_name(found)} and its `value` is {type_name(value)}"
            raise FlowError(
                "not_comparable", f"{sides}, but `{op}` needs two numbers or two dates."
            )
        return bool(ORDERINGS[op](left, right))
    if op in (Operator.EQ, Operator.NEQ):
        return _equal(found, value) == (op is Operator.EQ)
    if op in (Operator.IN, Operator.NOT_IN):
        return any(_equal(found, member) for member in members_of(value)) == (op is Operator.IN)
    return op is Operator.PRESENT


def orderable(value: Json) -> Decimal | datetime | None:
    if not (isinstance(value, str) and _ISO_DATE.match(value)):
        return as_decimal(value)
    try:
        instant = datetime.fromisoformat(value.upper())
    except ValueError:
        return None
    return instant if instant.tzinfo else instant.replace(tzinfo=UTC)


def _equal(found: Json, value: Json) -> bool:
    """Each scalar in `value` is read as the type of what was found in its place."""
    if isinstance(found, dict) and isinstance(value, dict):
        return found.keys() == value.keys() and all(_equal(found[key], value[key]) for key in found)
    if isinstance(found, list) and isinstance(value, list):
        return len(found) == len(value) and all(map(_equal, found, value))
    if isinstance(found, dict | list | None) or isinstance(value, dict | list | None):
        return found is value
    if isinstance(found, bool):
        return as_text(value).lower() == as_text(found)
    if isinstance(found, str):
        return found == as_text(value)
    return as_decimal(found) == as_decimal(value)


def members_of(value: Json) -> list[Json]:
    if isinstance(value, str):
        return [member.strip() for member in value.split(",")]
    return value if isinstance(value, list) else [value]
