"""What a node type declares, and what it may ask of whoever drives the run."""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, StringConstraints

from dagdefs.calls import AdapterProfile, Call, CallFailure
from dagdefs.evidence import Evidence
from dagdefs.jobs import Debts
from dagdefs.model import Model
from dagdefs.plan import Plan
from dagdefs.scope import Scope
from dagdefs.trace import Answer, Echo, Ending, Failure, Request
from dagdefs.values import Json

OUT = "out"
ANY_NAME = "*"


class PortType(StrEnum):
    ANY = "any"
    OBJECT = "object"
    ARRAY = "array"
    STRING = "string"
    NUMBER = "number"
    BOOLEAN = "boolean"

    def fits(self, other: "PortType") -> bool:
        return self is other or PortType.ANY in (self, other)


class Join(Enum):
    """How a node takes its inputs. `dagdefs.joins` has the rules."""

    GATED = auto()
    """Skipped if an input lies on a branch that was not taken."""
    ANY = auto()
    """Runs if any input is live."""
    ALL = auto()
    """Runs only if every input is live."""
    FIRST = auto()
    """Runs on the first live input, without waiting for the others."""
    CATCH = auto()
    """As GATED, but runs on a failure too."""


@dataclass(frozen=True, slots=True)
class Sleep:
    """A signal for the node ends it early."""

    ms: int


@dataclass(frozen=True, slots=True)
class SubRun:
    """Asks for another run, and waits for its `Handover`."""

    key: str
    """Unique in its run, and the same when that is resumed."""
    plan: Plan
    request: Request
    version: int | None = None
    """A batch has its parent's."""


class Handover(Model):
    """What a sub-run gives its parent."""

    ending: Ending
    debts: Debts = Debts()
    results: dict[str, Json] = {}
    """Of a batch: those of the jobs that succeeded, by id."""
    failures: dict[str, Failure] = {}

    @classmethod
    def in_doubt(cls, ending: Ending) -> Self:
        """Of a run that may have left something that cannot be undone."""
        return cls(ending=ending, debts=Debts(has_doubt=True))


@dataclass(slots=True)
class Reply:
    """The end of a `Call`, a `Sleep` or a `SubRun`."""

    value: Json = None
    failure: CallFailure | None = None
    size: int = 0
    """Bytes that the value took on the wire, which count towards the run's limit."""
    handover: Handover | None = None


@dataclass(slots=True)
class Result:
    value: Json
    port: str | None = OUT
    """The one output that fires. None drops the value, as a filter does."""
    evidence: Evidence | None = None
    message: str | None = None
    """Goes to the log and the trace."""
    fallback_from: str | None = None
    """The code of the error that `value` stands in for."""
    answer: Answer | None = None
    """For the flow's caller."""
    echo: Echo | None = None
    """Set where history holds `value` already."""


Wait = Call | Sleep | SubRun
Steps = Generator[Wait, Reply, Result]
Adapters = Mapping[str, AdapterProfile]


def _check_identifier(name: str) -> str:
    if not name.isidentifier():
        raise ValueError("should be letters, digits and underscores, and not start with a digit")
    return name


NodeId = Annotated[str, StringConstraints(max_length=100), AfterValidator(_check_identifier)]


class Position(Model):
    x: float
    y: float


class Node(Model):
    """Subclass this to add a node type. Its docstring and fields go into the catalog."""

    type_name: ClassVar[str]
    category: ClassVar[str] = "plugin"
    accepts: ClassVar[PortType | None] = PortType.ANY
    """The type of its primary inputs. None for the flow's entry, which has none."""
    ports: ClassVar[Mapping[str, PortType]] = {OUT: PortType.ANY}
    """Its outputs. One named `*` stands for any number of named ports."""
    refusals: ClassVar[Mapping[str, str]] = {}
    """Ports that fail the node if nothing is connected to them, each with what has happened."""
    join: ClassVar[Join] = Join.GATED
    waits: ClassVar[Literal["call", "timer"] | None] = None
    """What its `run` yields, if anything. A call may also sleep between attempts."""

    id: NodeId
    type: str
    label: str | None = None
    position: Position | None = None

    def run(self, scope: Scope) -> Result | Steps:
        """Runs in workflow code: it must be quick, pure and leave its inputs unchanged.

        Raise FlowError to fail. To wait, be a generator that yields `Call`, `Sleep` or `SubRun`.
        """
        raise NotImplementedError

    def key(self) -> str:
        """What its output is called in a merge."""
        return self.id

    def input_type(self) -> PortType | None:
        return self.accepts

    def output_types(self) -> Mapping[str, PortType]:
        return self.ports

    def adapters(self) -> Iterable[str]:
        return ()

    def callees(self) -> Iterable[str]:
        """The flows that it calls."""
        return ()

    def has_sub_runs(self) -> bool:
        return False

    def note_answer(self, scope: Scope, fallback: int, value: Json) -> None:
        """One of its calls has succeeded, in this run or in the one that this resumes."""

    def undo_concurrency(self) -> int:
        """How many of its debts may be undone at once."""
        return 1

    def signal_name(self) -> str | None:
        return None

    def check_signal(self, payload: Json) -> None:
        """Raise FlowError to refuse it."""

    def faults(self, adapters: Adapters) -> Iterable[tuple[str, str]]:
        """The code and message of what is wrong with it, given the operator's adapters."""
        return ()

    def is_required(self) -> bool:
        """Whether skipping it makes the run partial."""
        return False

    def on_missing_slots(self) -> Literal["pass", "flag", "allow"]:
        """What it does about required slots that were skipped above it."""
        return "pass"
