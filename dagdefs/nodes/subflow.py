"""Runs another stored flow."""

from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from dagdefs.definition import FlowName
from dagdefs.errors import FlowError
from dagdefs.nodes.contract import Node, Result, Steps, SubRun
from dagdefs.plan import Plan
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.trace import Failure, Request
from dagdefs.value_schema import schema_of
from dagdefs.values import Json

Callee = Annotated[FlowName, Field(json_schema_extra={"x-widget": "flow"})]


class FlowCall(Node):
    """Runs another flow as a child workflow, and gives the body of its response."""

    type_name = "flow.call"
    category = "call"
    waits = "call"

    flow: Callee
    """Its version is the one that is current when this run starts."""
    input: Template | None = None
    """The body of its request. By default, this node's input."""

    def callees(self) -> Iterable[str]:
        return (self.flow,)

    def has_sub_runs(self) -> bool:
        return True

    def run(self, scope: Scope) -> Steps:
        body = scope.input if "input" not in self.model_fields_set else None
        body = self.input.render(scope) if self.input else body
        return call_flow(scope, self.id, self.flow, body)


def call_flow(scope: Scope, node_id: str, flow: str, body: Json) -> Steps:
    """What the other flow would have to undo becomes this node's to undo."""
    assert scope.plan
    callee = scope.plan.subflow(flow)
    if schema := schema_of(callee.plan.definition.input_schema):
        schema.check(body)
    reply = yield SubRun(node_id, callee.plan, Request(body=body), callee.version)
    assert reply.handover
    if callee.plan.has_sub_runs:
        scope.notes.adopt(reply.handover.debts, f"{node_id}.")
    ending = reply.handover.ending
    if error := ending.error:
        where = f" at `{error.node_id}`" if error.node_id else ""
        message = f"The flow `{flow}` ended{where} with {error.code}."
        raise FlowError(error.code, f"{message} {quotable(error, callee.plan)}".strip())
    if ending.answer and (status := ending.answer.status) >= 400:
        raise FlowError(f"http_{status}", f"The flow `{flow}` answered with the status {status}.")
    return Result(ending.answer.body if ending.answer else None)


def quotable(failure: Failure, of: Plan) -> str:
    """A sub-run's message may hold what only its own trace knows to mask."""
    return "" if of.is_sensitive else failure.message
