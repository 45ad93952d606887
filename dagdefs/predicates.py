"""Predicates as they are written, and how they gather their evidence from a run."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dagdefs.comparisons import ORDERINGS, Operator, members_of, orderable
from dagdefs.errors import FlowError
from dagdefs.evidence import Evidence, holds, with_verdict
from dagdefs.fieldpath import MISSING, follow, parse_field_path
from dagdefs.model import Model
from dagdefs.scope import Reference, Scope
from dagdefs.templates import Template
from dagdefs.values import Json

SOURCES = ("input", "request_body", "request_header", "request_query")
SLOT_SOURCE = "slot_result:"


def _check_source(source: str) -> str:
    if source not in SOURCES and not source.startswith(SLOT_SOURCE):
        raise ValueError(f"should be {', '.join(SOURCES)} or {SLOT_SOURCE}<name>")
    return source


def _check_path(path: str) -> str:
    parse_field_path(path)
    return path


def _keep_spelling(value: Json) -> Json:
    """`1.10` must mean what "1.10" means, and a double would forget its last zero."""
    if isinstance(value, list):
        return [getattr(member, "spelling", member) for member in value]
    return getattr(value, "spelling", value)


class Subject(Model):
    """What is looked at."""

    data_source: Annotated[str, AfterValidator(_check_source)] = Field(
        "input", json_schema_extra={"x-widget": "data_source", "examples": [*SOURCES]}
    )
    """`input`, `request_body`, `request_header`, `request_query` or `slot_result:<name>`."""
    field_path: Annotated[str, BeforeValidator(_keep_spelling), AfterValidator(_check_path)] = ""
    """Such as `customer.tier` or `items[0].id`. Empty for the whole value."""
    on_missing: Literal["yes", "no", "error"] | None = None
    """The outcome when the field is null or missing. By default only ordering it is an error."""

    @model_validator(mode="after")
    def _names_its_header(self) -> Self:
        if self.data_source == "request_header" and not self.field_path and self.is_leaf():
            raise ValueError("needs the header's name in `field_path`")
        return self

    def is_leaf(self) -> bool:
        return True

    def references(self) -> Iterator[Reference]:
        if self.data_source.startswith(SLOT_SOURCE):
            yield Reference("slot", self.data_source.removeprefix(SLOT_SOURCE))
        elif self.data_source == "request_header" and self.is_leaf():
            yield Reference("header", self._header_name())

    def look(self, scope: Scope) -> Evidence:
        evidence = {"data_source": self.data_source, "field_path": self.field_path}
        evidence["found"] = self._find(scope)
        return evidence | {"on_missing": self.on_missing} if self.on_missing else evidence

    def _header_name(self) -> str:
        return ".".join(map(str, parse_field_path(self.field_path))).lower()

    def _find(self, scope: Scope) -> Json:
        match self.data_source:
            case "request_header":
                return scope.request.headers.get(self._header_name())
            case "input":
                source = scope.input
            case "request_body":
                source = scope.request.body
            case "request_query":
                source = scope.request.query
            case _:
                source = scope.slots.get(self.data_source.removeprefix(SLOT_SOURCE))
        found = follow(source, parse_field_path(self.field_path))
        return None if found is MISSING else found


class Comparison(Model):
    """What it is held against."""

    operator: Operator | None = None
    value: Annotated[Template | None, BeforeValidator(_keep_spelling)] = None
    """Read as the type of what was found. For `in`, a list or comma-separated text."""

    def check_comparison(self) -> None:
        if self.operator is None:
            raise ValueError("needs an `operator`")
        if self.operator in (Operator.PRESENT, Operator.ABSENT):
            return
        if self.value is None:
            raise ValueError(f"needs a `value` for `{self.operator}`; for null, use `absent`")
        is_fixed = not self.value.expressions
        if self.operator in ORDERINGS and is_fixed and orderable(self.value.source) is None:
            raise ValueError(
                f"needs a number or an ISO 8601 date as the `value` of `{self.operator}`"
            )

    def expectation(self, scope: Scope) -> Evidence:
        assert self.operator is not None
        if self.value is None or self.operator in (Operator.PRESENT, Operator.ABSENT):
            return {"operator": self.operator.value}
        value = self.value.render(scope)
        if self.operator in (Operator.IN, Operator.NOT_IN):
            scope.spend(len(members_of(value)))
        return {"operator": self.operator.value, "value": value}


class Predicate(Comparison, Subject):
    """One comparison, or one of `all`, `any` and `not` over further predicates."""

    all: Annotated[tuple["Predicate", ...], Field(min_length=1)] | None = None
    """Holds if every one of these does."""
    any: Annotated[tuple["Predicate", ...], Field(min_length=1)] | None = None
    """Holds if one of these does."""
    negated: "Predicate | None" = Field(None, alias="not")
    """Holds if this does not."""

    @model_validator(mode="before")
    @classmethod
    def _parts_inherit_data_source(cls, fields: Json) -> Json:
        if not isinstance(fields, dict) or "data_source" not in fields:
            return fields

        def inherit(part: Json) -> Json:
            if isinstance(part, list):
                return [inherit(member) for member in part]
            return {"data_source": fields["data_source"]} | part if isinstance(part, dict) else part

        return fields | {
            key: inherit(fields[key]) for key in ("all", "any", "not") if key in fields
        }

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        compares = self.operator or self.value or self.field_path or self.on_missing
        if self.is_leaf():
            self.check_comparison()
        elif len([form for form in (compares, self.all, self.any, self.negated) if form]) > 1:
            raise ValueError("should have either a comparison or one of `all`, `any` and `not`")
        return self

    def is_leaf(self) -> bool:
        return not (self.all or self.any or self.negated)

    def judge(self, scope: Scope) -> tuple[bool, Evidence]:
        evidence = self._gather(scope)
        scope.spend_on(evidence)
        try:
            return holds(evidence), evidence
        except FlowError as error:
            raise FlowError(error.code, error.message, evidence) from None

    def _gather(self, scope: Scope) -> Evidence:
        if self.negated:
            return {"not": with_verdict(self.negated._gather(scope))}
        if parts := self.all or self.any:
            gathered = [with_verdict(part._gather(scope)) for part in parts]
            return {"all" if self.all else "any": gathered}
        return self.look(scope) | self.expectation(scope)
