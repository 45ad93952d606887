"""Nodes that call a backend, with the rules for making a call again or making another."""

import uuid
from collections.abc import Generator, Iterable, Iterator
from typing import Annotated, Self

from pydantic import (
    Field,
    SerializeAsAny,
    ValidationInfo,
    field_validator,
    model_validator,
)

from dagdefs import limits
from dagdefs.calls import WORKER_LOST, Call, CallFailure, Delivery, Effect
from dagdefs.errors import FlowError
from dagdefs.kinds.args import Args, UncheckedArgs
from dagdefs.model import NOT_BOOLEAN, Model
from dagdefs.nodes.contract import Adapters, Node, Reply, Result, Sleep, Steps
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.trace import Echo
from dagdefs.values import Json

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


class Fallback(Target):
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


class Retry(Model):
    attempts: Annotated[int, Field(ge=1, le=limits.ATTEMPTS), NOT_BOOLEAN] = 1
    """In all, the first included."""
    backoff_ms: Annotated[int, Field(ge=0, le=limits.RETRY_WAIT_MS), NOT_BOOLEAN] = 200
    """The wait before the second attempt. It doubles for each one after, up to 32 times this."""


class AdapterNode(Target, Node):
    """Makes one call to a backend."""

    type_name = "adapter"
    category = "call"
    waits = "call"

    timeout_ms: Annotated[int, Field(ge=1, le=limits.CALL_TIMEOUT_MS), NOT_BOOLEAN] = 60_000
    """For each attempt."""
    retry: Retry = Retry()
    """Only for a call that is safe to repeat."""

    def fallbacks(self) -> tuple[Fallback, ...]:
        return ()

    def adapters(self) -> Iterable[str]:
        return [self.adapter, *(choice.adapter for choice in self.fallbacks() if choice.adapter)]

    def faults(self, adapters: Adapters) -> Iterator[tuple[str, str]]:
        is_unsafe = self.adapter in adapters and self.effect(adapters) is Effect.UNSAFE
        if is_unsafe and self.retry.attempts > 1:
            advice = "Remove `retry`, or say `idempotent: true` if its backend cannot act twice."
            yield "unsafe_retry", f"`{self.id}` retries a call that is not safe to repeat. {advice}"

    def run(self, scope: Scope) -> Steps:
        call = self._call(self, 0, scope)
        reply = yield from _outliving_workers(call)
        first = reply.failure
        reply = yield from self._retries(call, reply)
        if first is None or reply.failure is None:
            return Result(reply.value, echo=Echo.REPLY)
        failure = reply.failure
        for position, choice in enumerate(self.fallbacks(), 1):
            if call.effect is Effect.UNSAFE and failure.delivery is not Delivery.REFUSED:
                break
            if not choice.adapter:
                value = choice.value.render(scope) if choice.value else None
                return Result(value, fallback_from=first.code)
            call = self._call(choice, position, scope)
            reply = yield from _outliving_workers(call)
            if reply.failure is None:
                return Result(reply.value, fallback_from=first.code, echo=Echo.REPLY)
            failure = reply.failure
        raise _error(call, failure)

    def _call(self, target: Target, position: int, scope: Scope) -> Call:
        return Call(
            node_id=self.id,
            adapter=target.adapter,
            args=target.args.render(scope),
            effect=target.effect(scope.adapters),
            timeout_ms=self.timeout_ms,
            idempotency_key=str(uuid.uuid5(_KEYS, f"{scope.request_id}/{self.id}/{position}")),
            fallback=position,
        )

    def _retries(self, call: Call, reply: Reply) -> Generator[Call | Sleep, Reply, Reply]:
        for retries in range(self.retry.attempts - 1):
            failure = reply.failure
            if failure is None or not failure.retryable or call.effect is Effect.UNSAFE:
                break
            if (failure.retry_after_ms or 0) > limits.RETRY_WAIT_MS:
                break
            if wait := max(self.retry.backoff_ms << min(retries, 5), failure.retry_after_ms or 0):
                yield Sleep(wait)
            reply = yield from _outliving_workers(call)
        return reply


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

    def fallbacks(self) -> tuple[Fallback, ...]:
        return self.fallback


def _outliving_workers(call: Call) -> Generator[Call, Reply, Reply]:
    """One attempt, made again if its worker was lost and that cannot make it act twice."""
    reply = yield call
    for _ in range(limits.LOST_WORKERS):
        failure = reply.failure
        if failure is None or failure.code != WORKER_LOST.code:
            break
        if call.effect is Effect.UNSAFE and failure.delivery is not Delivery.REFUSED:
            break
        reply = yield call
    return reply


def _error(call: Call, failure: CallFailure) -> FlowError:
    if call.effect is Effect.UNSAFE and failure.delivery is Delivery.UNKNOWN:
        message = f"{call.adapter} may or may not have acted, so the call was not made again."
        return FlowError("outcome_unknown", f"{message} {failure.message}")
    return FlowError(failure.code, failure.message)
