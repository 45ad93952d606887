"""Nodes that call a backend, with their fallbacks and compensations."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, ClassVar, Self

from pydantic import (
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from dagdefs import limits
from dagdefs.calls import Call, Effect, Retry
from dagdefs.errors import FlowError
from dagdefs.jobs import Job
from dagdefs.kinds.args import Args, UncheckedArgs
from dagdefs.model import NOT_BOOLEAN, Model
from dagdefs.nodes.attempts import Attempts
from dagdefs.nodes.contract import Adapters, Node, Result, Steps
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.trace import Echo
from dagdefs.values import Json

Timeout = Annotated[int, Field(ge=1, le=limits.CALL_TIMEOUT_MS), NOT_BOOLEAN]

_ONCE = Retry()
_KEYS = uuid.UUID("6f1c0f5e-3d0b-4c57-9a53-2b8f6d7e41aa")


class Target(Model):
    """An adapter, and what to ask of it."""

    adapter: str = Field(json_schema_extra={"x-widget": "adapter"})
    """A name from the operator's adapters file."""
    args: SerializeAsAny[Args] = Field(
        default_factory=dict, validate_default=True, json_schema_extra={"x-widget": "args"}
    )
    """Its fields depend on the adapter's kind."""
    idempotent: bool = False
    """Says that a write is safe to repeat, as when its backend honours `Idempotency-Key`."""

    @field_validator("args", mode="plain", json_schema_input_type=dict[str, Json])
    @classmethod
    def _as_its_kind(cls, args: Json, info: ValidationInfo) -> Args:
        """The context holds the type of each known adapter's args."""
        kind: type[Args] = (info.context or {}).get(info.data.get("adapter"), UncheckedArgs)
        return kind.model_validate(args)

    def effect(self, adapters: Adapters) -> Effect:
        effect = Effect.READ if adapters[self.adapter].read_only else self.args.effect()
        return Effect.IDEMPOTENT if effect is Effect.UNSAFE and self.idempotent else effect

    def render(self, scope: Scope, node_id: str, part: int | str, timeout_ms: int) -> Call:
        """`part` tells a node's calls apart: 0, a fallback's position, or a word."""
        return Call(
            node_id=node_id,
            adapter=self.adapter,
            args=self.args.render(scope),
            effect=self.effect(scope.adapters),
            timeout_ms=timeout_ms,
            idempotency_key=str(uuid.uuid5(_KEYS, f"{scope.request_id}/{node_id}/{part}")),
            fallback=part if isinstance(part, int) else 0,
        )


class Compensate(Target):
    """A call that undoes another. Its templates can read that one's `result`."""

    timeout_ms: Timeout = 60_000
    """For each attempt."""
    retry: Retry = Retry(attempts=8, backoff_ms=1_000)
    """One that is not safe to repeat is retried only while it surely has not acted."""


class Undoable(Target):
    bindings: ClassVar[Mapping[str, tuple[str, ...]]] = {"compensate": ("result",)}

    compensate: Compensate | None = None
    """Undoes the call if it has finished, and the run then fails or is cancelled."""

    def named_adapters(self) -> list[str]:
        return [it.adapter for it in (self, self.compensate) if it and it.adapter]

    def note_debt(self, scope: Scope, node_id: str, result: Json) -> None:
        """A fault in its templates is left for the compensation to show, as the call succeeded."""
        if (undo := self.compensate) is None:
            return
        try:
            call = undo.render(scope.binding(result=result), node_id, "undo", undo.timeout_ms)
            job = Job(id=node_id, call=call, retry=undo.retry)
        except FlowError as error:
            job = Job(id=node_id, error=(error.code, error.message))
        scope.notes.debts.append(job)


class Fallback(Undoable):
    """Another adapter to call, or a value to use."""

    adapter: str = Field("", json_schema_extra={"x-widget": "adapter"})
    """Leave it out to give a `value`."""
    value: Template | None = None
    """Any JSON, with templates."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.model_fields_set != {"value"} and (
            "value" in self.model_fields_set or not self.adapter
        ):
            raise ValueError("should have either `adapter` and `args`, or `value`")
        return self


class AdapterCall(Undoable):
    """One call to a backend."""

    timeout_ms: Timeout = 60_000
    """For each attempt."""
    retry: Retry = Retry()
    """Only for a call that is safe to repeat."""

    def retry_faults(self, node_id: str, adapters: Adapters) -> Iterator[tuple[str, str]]:
        is_unsafe = self.adapter in adapters and self.effect(adapters) is Effect.UNSAFE
        if is_unsafe and self.retry.attempts > 1:
            advice = "Remove `retry`, or say `idempotent: true` if its backend cannot act twice."
            yield "unsafe_retry", f"`{node_id}` retries a call that is not safe to repeat. {advice}"


class AdapterNode(AdapterCall, Node):
    """Makes one call to a backend."""

    type_name = "adapter"
    category = "call"
    waits = "call"

    def targets(self) -> tuple[Undoable, ...]:
        """Its own, and then its fallbacks."""
        return (self,)

    def adapters(self) -> Iterable[str]:
        return [name for target in self.targets() for name in target.named_adapters()]

    def faults(self, adapters: Adapters) -> Iterator[tuple[str, str]]:
        return self.retry_faults(self.id, adapters)

    def has_sub_runs(self) -> bool:
        return any(target.compensate for target in self.targets())

    def note_answer(self, scope: Scope, fallback: int, value: Json) -> None:
        self.targets()[fallback].note_debt(scope, self.id, value)

    def run(self, scope: Scope) -> Steps:
        first = None
        for position, target in enumerate(self.targets()):
            if isinstance(target, Fallback) and not target.adapter:
                value = target.value.render(scope) if target.value else None
                return Result(value, fallback_from=first)
            call = target.render(scope, self.id, position, self.timeout_ms)
            attempts = Attempts(call, scope.notes if target.compensate else None)
            reply = yield from attempts.make(_ONCE if position else self.retry)
            if (failure := reply.failure) is None:
                self.note_answer(scope, position, reply.value)
                return Result(reply.value, fallback_from=first, echo=Echo.REPLY)
            first = first or (attempts.first_failure or failure).code
            if not attempts.may_follow(failure):
                break
        assert failure
        raise attempts.error(failure)


class Slot(AdapterNode):
    """A call that fills a named part of the result, with fallbacks for when it fails."""

    type_name = "slot"

    name: str | None = Field(None, min_length=1, max_length=100)
    """Its key in a merge. By default, its id."""
    required: bool = False
    """Skipping it makes the run partial. For a slot that may fail, give a fallback value."""
    fallback: tuple[Fallback, ...] = Field((), max_length=limits.FALLBACKS)
    """Tried in order, once each, when its attempts are spent."""

    def key(self) -> str:
        return self.name or self.id

    def is_required(self) -> bool:
        return self.required

    def targets(self) -> tuple[Undoable, ...]:
        return (self, *self.fallback)
