"""Waits for something from outside the run."""

from collections.abc import Mapping
from typing import ClassVar, Self

from pydantic import Field, model_validator

from dagdefs.definition import Duration
from dagdefs.errors import FlowError, shorten
from dagdefs.nodes.contract import OUT, Node, PortType, Result, Sleep, Steps
from dagdefs.scope import Scope
from dagdefs.templates import Text
from dagdefs.value_schema import schema_of
from dagdefs.values import Json

APPROVED, REJECTED, TIMEOUT = "approved", "rejected", "timeout"

_EVENT_PORTS = {OUT: PortType.ANY, TIMEOUT: PortType.ANY}
_APPROVAL_PORTS = {APPROVED: PortType.OBJECT, REJECTED: PortType.OBJECT, TIMEOUT: PortType.ANY}


class WaitSignal(Node):
    """Waits for an event or an approval, and gives its payload. By `timeout` it gives its input.

    If `timeout` or `rejected` is not connected, the node fails there with that code.
    """

    type_name = "wait.signal"
    category = "utility"
    ports: ClassVar[Mapping[str, PortType]] = _APPROVAL_PORTS | _EVENT_PORTS
    refusals: ClassVar[Mapping[str, str]] = {TIMEOUT: "timed out", REJECTED: "was rejected"}
    waits = "timer"

    name: str | None = Field(None, pattern=r"^\w[\w.-]*$", max_length=100)
    """Of the signal, and its key in a merge. By default, its id."""
    approval: bool = False
    """A person answers, and the ports are `approved` and `rejected` in place of `out`."""
    message: Text | None = None
    """Says what is waited for, in the trace and the list of approvals."""
    payload_schema: dict[str, Json] | None = None
    """A JSON Schema. A signal that does not fit is refused, and the node goes on waiting."""
    timeout_ms: Duration = 30 * 24 * 3_600_000
    """By default, 30 days."""

    @model_validator(mode="after")
    def _has_a_valid_schema(self) -> Self:
        try:
            schema_of(self.payload_schema)
        except ValueError as error:
            raise ValueError(f"has a `payload_schema` that is not valid: {error}") from None
        return self

    def key(self) -> str:
        return self.name or self.id

    def signal_name(self) -> str:
        return self.key()

    def output_types(self) -> Mapping[str, PortType]:
        return _APPROVAL_PORTS if self.approval else _EVENT_PORTS

    def check_signal(self, payload: Json) -> None:
        has_verdict = isinstance(payload, dict) and isinstance(payload.get(APPROVED), bool)
        if self.approval and not has_verdict:
            raise FlowError("invalid_input", "An approval needs `approved`, as true or false.")
        if schema := schema_of(self.payload_schema):
            schema.check(payload)

    def run(self, scope: Scope) -> Steps:
        scope.notes.message = shorten(self.message.render(scope)) if self.message else None
        if self.key() not in scope.signals:
            yield Sleep(self.timeout_ms)
        if (signal := scope.signals.get(self.key())) is None:
            return Result(scope.input, TIMEOUT)
        if not self.approval:
            return Result(signal.payload)
        return Result(signal.payload, APPROVED if signal.payload[APPROVED] else REJECTED)
