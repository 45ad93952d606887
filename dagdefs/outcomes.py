"""What the scheduler tells whoever drives it, besides asking for calls."""

from dataclasses import dataclass

from dagdefs.jobs import Debts
from dagdefs.model import Model
from dagdefs.trace import CompensationStatus, Echo, NodeStatus, Tally
from dagdefs.values import Json


@dataclass(slots=True)
class Outcome:
    """A node has begun to wait (`running`), or has settled. History keeps these.

    A run makes one or two for each node, so they are validated only when they are read back.
    """

    node_id: str
    status: NodeStatus
    reason: str | None = None
    caused_by: str | None = None
    message: str | None = None
    port: str | None = None
    """The way that a router went."""
    dropped: bool = False
    """It fired no port, as a filter may."""
    evidence: dict[str, Json] | None = None
    inputs: dict[str, str] | None = None
    """Given once, by the first outcome of a node that ran."""
    output: Json = None
    echo: Echo | None = None
    sub_run: str | None = None
    """The request id of the one that it now waits for."""
    tally: Tally | None = None
    debts: Debts | None = None


class Undoing(Model):
    """How far the compensation of a node has come. History keeps these too."""

    node_id: str
    status: CompensationStatus
    sub_run: str | None = None
    has_doubt: bool = False


@dataclass(frozen=True, slots=True)
class StartTimer:
    node_id: str
    ms: int


@dataclass(frozen=True, slots=True)
class Abort:
    """A node's call, timer or sub-run is no longer wanted."""

    node_id: str
    awaited: bool
    """It is a write: withdraw it only if it has not begun, and deliver its reply either way.

    A sub-run is cancelled, and its handover delivered.
    """
