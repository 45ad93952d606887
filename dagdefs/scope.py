"""What a node can see of its run, and how it says which parts it needs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from dagdefs import limits
from dagdefs.calls import AdapterProfile
from dagdefs.errors import FlowError
from dagdefs.jobs import Debts, Job
from dagdefs.plan import Plan
from dagdefs.record import sole_or_keyed
from dagdefs.trace import Failure, Request, Signal, Tally
from dagdefs.values import Json, as_text, weigh_wrapped

BYTES_PER_STEP = 64


class Reference(NamedTuple):
    to: Literal["node", "slot", "header", "local"]
    name: str


def references_in(value: Any) -> Iterator[Reference]:
    """What the templates and predicates anywhere in a node's fields read.

    A model's `bindings` give, by field, the local names that it provides there.
    """
    if hasattr(type(value), "references"):
        yield from value.references()
    if isinstance(value, BaseModel):
        bindings = getattr(value, "bindings", {})
        for name, names in bindings.items():
            found = references_in(getattr(value, name))
            yield from (it for it in found if it.to != "local" or it.name not in names)
        others = [member for name, member in value.__dict__.items() if name not in bindings]
        value = [*others, value.__pydantic_extra__]
    if isinstance(value, dict | list | tuple):
        for member in value.values() if isinstance(value, dict) else value:
            if member is not None and not isinstance(member, str | int):
                yield from references_in(member)


class _AnyCase(dict[str, str]):
    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(name.lower(), default)


@dataclass(slots=True)
class Notes:
    """What a node says of itself as it goes. It stands however the node ends."""

    message: str | None = None
    tally: Tally | None = None
    debts: list[Job] = field(default_factory=list)
    has_doubt: bool = False

    def owed(self) -> Debts | None:
        if not (self.debts or self.has_doubt):
            return None
        return Debts(jobs=tuple(self.debts), has_doubt=self.has_doubt)

    def adopt(self, debts: Debts, prefix: str = "") -> None:
        self.debts += [job.model_copy(update={"id": prefix + job.id}) for job in debts.jobs]
        self.has_doubt |= debts.has_doubt


@dataclass(slots=True)
class Scope:
    request_id: str
    request: Request
    adapters: Mapping[str, AdapterProfile] = field(default_factory=dict)
    inputs: dict[str, Json] = field(default_factory=dict)
    """The live primary inputs in the order of their connections, by slot name, else node id."""
    nodes: dict[str, Json] = field(default_factory=dict)
    """The outputs that this node names, by id. One that was skipped is not among them."""
    slots: dict[str, Json] = field(default_factory=dict)
    """The same, for those that it names as `slot_result:<name>`."""
    deps: dict[str, Json] | None = None
    """None unless the node has a dependency with `use_result`."""
    failure: Failure | None = None
    """What arrived at a node that catches failures."""
    plan: Plan | None = None
    signals: Mapping[str, Signal] = field(default_factory=dict)
    """Those that the run has had so far, by name."""
    locals: dict[str, Json] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)
    steps: int = 0
    input: Json = field(init=False)

    def __post_init__(self) -> None:
        self.input = sole_or_keyed(self.inputs)

    def roots(self) -> dict[str, Json]:
        """What a template's expression starts from."""
        request = self.request
        parts = {"body": request.body, "headers": _AnyCase(request.headers), "query": request.query}
        own = {"input": self.input, "deps": self.deps or {}, **self.locals}
        return {"request": parts, "nodes": self.nodes, **own}

    def binding(self, **locals: Json) -> "Scope":
        """With a budget of its own, so that a long list does not exhaust the node's."""
        return replace(self, locals=self.locals | locals, steps=0)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > limits.EXPRESSION_STEPS:
            message = f"The node's templates are over the limit of {limits.EXPRESSION_STEPS} steps."
            raise FlowError("template_error", message)

    def spend_on(self, value: Json) -> None:
        """Pay for going through the whole of a value, before doing so."""
        self.spend(weigh_wrapped(value) // BYTES_PER_STEP)

    def text_of(self, value: Json) -> str:
        self.spend_on(value)
        return as_text(value)
