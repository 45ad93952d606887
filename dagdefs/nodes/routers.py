from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar, Self

from pydantic import Field, model_validator

from dagdefs.comparisons import Operator
from dagdefs.errors import FlowError
from dagdefs.evidence import DEFAULT_PORT, matching_port, with_verdict
from dagdefs.nodes.contract import ANY_NAME, OUT, Join, Node, PortType, Result
from dagdefs.predicates import Comparison, Predicate, Subject
from dagdefs.scope import Scope


class Filter(Predicate, Node):
    """Passes its input on if the predicate holds, and otherwise drops it."""

    type_name = "router.filter"
    category = "routing"

    def run(self, scope: Scope) -> Result:
        holds, evidence = self.judge(scope)
        return Result(scope.input, OUT if holds else None, evidence | {"holds": holds})


class Case(Comparison):
    """One way out of a switch."""

    operator: Operator
    port: str = Field(min_length=1, max_length=100)
    """The output that fires if this is the first case to match."""

    @model_validator(mode="after")
    def _compares(self) -> Self:
        if self.port == ANY_NAME:
            raise ValueError(
                f"cannot call its port `{ANY_NAME}`: for any other value, use `default`"
            )
        self.check_comparison()
        return self


class Switch(Subject, Node):
    """Sends its input out by the first case that matches, or else by `default`."""

    type_name = "router.switch"
    category = "routing"
    ports: ClassVar[Mapping[str, PortType]] = {ANY_NAME: PortType.ANY, DEFAULT_PORT: PortType.ANY}

    cases: tuple[Case, ...] = Field(min_length=1)
    """Tried in order."""

    def output_types(self) -> Mapping[str, PortType]:
        return self._named_ports

    @cached_property
    def _named_ports(self) -> Mapping[str, PortType]:
        return dict.fromkeys([*(case.port for case in self.cases), DEFAULT_PORT], PortType.ANY)

    def run(self, scope: Scope) -> Result:
        found = self.look(scope)
        cases = [{"port": case.port} | case.expectation(scope) for case in self.cases]
        scope.spend_on([found, cases])
        evidence = found | {"cases": [with_verdict(case, found) for case in cases]}
        try:
            return Result(scope.input, matching_port(evidence), evidence)
        except FlowError as error:
            raise FlowError(error.code, error.message, evidence) from None


class All(Node):
    """Gathers every input by key. It is skipped if any of them is."""

    type_name = "router.all"
    category = "routing"
    ports: ClassVar[Mapping[str, PortType]] = {OUT: PortType.OBJECT}
    join = Join.ALL

    def run(self, scope: Scope) -> Result:
        return Result(scope.inputs)


class Race(Node):
    """Goes on with the first input to succeed, and cancels what only fed the others."""

    type_name = "router.race"
    category = "routing"
    join = Join.FIRST

    def run(self, scope: Scope) -> Result:
        return Result(scope.input)


class Try(Node):
    """Sends its input out by `ok`, or a failure from above it by `error`."""

    type_name = "router.try"
    category = "routing"
    ports: ClassVar[Mapping[str, PortType]] = {"ok": PortType.ANY, "error": PortType.OBJECT}
    join = Join.CATCH

    def run(self, scope: Scope) -> Result:
        if (failure := scope.failure) is None:
            return Result(scope.input, "ok")
        caught = {"node_id": failure.node_id, "code": failure.code, "message": failure.message}
        return Result(caught, "error")
