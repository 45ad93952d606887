"""Work with its templates filled in, for a batch to do: an item of a list, or a compensation."""

from dagdefs.calls import Call, Retry
from dagdefs.model import Model, Omittable
from dagdefs.values import Json


class Job(Model):
    """It has a `call`, a `flow` or an `error`."""

    id: str
    call: Omittable[Call] = None
    retry: Retry = Retry()
    flow: Omittable[str] = None
    input: Json = None
    error: Omittable[tuple[str, str]] = None
    """The code and message of a template that could not be filled in."""


class Debts(Model):
    """What there is to undo, should the run fail."""

    jobs: tuple[Job, ...] = ()
    """In the order in which the calls that they undo finished."""
    has_doubt: bool = False
    """A call may or may not have acted, so it is unsafe to undo."""


def can_be_undone(node: dict[str, Json]) -> bool:
    targets = [node, node.get("call"), *(node.get("fallback") or ())]
    return any(isinstance(it, dict) and it.get("compensate") for it in targets)


def item_id(node_id: str, index: int) -> str:
    return f"{node_id}[{index}]"


def without_index(node_id: str) -> str:
    """For a label that must not have a value for each item."""
    return node_id.partition("[")[0]
