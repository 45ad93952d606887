"""The shape of a test file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictInt,
    ValidationError,
    field_validator,
    model_validator,
)

from dagdefs import limits
from dagdefs.calls import AdapterProfile, Delivery
from dagdefs.errors import InvalidDefinition
from dagdefs.model import Model
from dagdefs.reading import Path, read_document
from dagdefs.trace import CompensationStatus, NodeStatus, Request
from dagdefs.validation import problems_of
from dagdefs.values import Json, dump_json, parse_json

Milliseconds = Annotated[StrictInt, Field(ge=0, le=32 * limits.DURATION_MS)]
Data = Annotated[Json, AfterValidator(lambda value: parse_json(dump_json(value)))]
"""As if it had come over the wire: a number forgets how it was spelled."""


class Mock(Model):
    """What becomes of one attempt."""

    result: Data = None
    error: str | None = Field(None, pattern=r"^\S+$")
    """A code, such as `http_503`, `timeout` or `connection_error`."""
    after_ms: Milliseconds | None = None
    message: str | None = None
    delivery: Delivery | None = None
    retryable: bool | None = None
    retry_after_ms: Milliseconds | None = None

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if ("result" in self.model_fields_set) == (self.error is not None):
            raise ValueError("should have either `result` or `error`")
        if self.error and self.error.isdigit():
            raise ValueError(f"has a bare status as its `error`: write `http_{self.error}`")
        if self.error is None and (extra := self.model_fields_set - {"result", "after_ms"}):
            raise ValueError(f"has `{min(extra)}`, which goes with an `error`")
        return self


def _as_list(value: Json) -> Json:
    return value if isinstance(value, list) else [value]


Script = Annotated[tuple[Mock, ...], BeforeValidator(_as_list), Field(min_length=1)]
"""For a node's attempts and then its fallbacks, in turn. The last one repeats."""


class CaseRequest(Request):
    body: Data = None

    @field_validator("headers")
    @classmethod
    def _in_lower_case(cls, headers: dict[str, str]) -> dict[str, str]:
        return {name.lower(): value for name, value in headers.items()}

    @field_validator("query")
    @classmethod
    def _as_a_url_gives_it(cls, query: dict[str, Json]) -> dict[str, Json]:
        """Only a name that is given several times has a list."""
        given = {name: _as_list(it) for name, it in query.items()}
        return {name: it if it[1:] else it[0] for name, it in given.items() if it}


class CaseSignal(Model):
    name: str
    at_ms: Milliseconds = 0
    payload: Data = None
    sender: str = "test"
    refused: str | None = None
    """The code with which the run should refuse it."""


def _refuse_blank(value: Json) -> Json:
    """As when what belongs below it is not indented. It would check nothing, and so pass."""
    if value is None:
        raise ValueError("is blank: give it a value, or remove it")
    return value


class ExpectedResponse(Model):
    status: StrictInt | None = None
    headers: dict[str, str] = {}
    body: Data = None
    """All of it."""
    includes: Data = None
    """Some of its keys, at any depth."""

    _given = field_validator("status", mode="before")(_refuse_blank)


class ExpectedError(Model):
    code: str | None = None
    node_id: str | None = None
    message: str | None = None


def _check_outcome(outcome: str) -> str:
    if outcome.partition("/")[0] not in list(NodeStatus):
        raise ValueError("should be a status such as `ok`, or one with a reason: `error/timeout`")
    return outcome


def _count_or_list(calls: Json) -> Json:
    """A union would report the fault of each of its members."""
    is_count = type(calls) is int and calls >= 0
    if not (is_count or all(isinstance(args, dict) for args in _as_list(calls))):
        raise ValueError("should be a number of attempts, or a list with the args of each")
    return calls if is_count else _as_list(calls)


class Expectation(Model):
    status: Literal["ok", "partial", "failed", "cancelled", "timed_out", "refused"] | None = None
    """Unless this or `error` is given, the run must succeed."""
    response: ExpectedResponse | None = None
    error: ExpectedError | None = None
    skipped_slots: list[str] | None = None
    branches: dict[str, str] = {}
    nodes: dict[str, Annotated[str, AfterValidator(_check_outcome)]] = {}
    calls: dict[str, Annotated[Data, BeforeValidator(_count_or_list)]] = {}
    compensation: dict[str, CompensationStatus] | None = None
    """Of every node that has one."""
    total_ms: Milliseconds | None = None

    _given = field_validator("*", mode="before")(_refuse_blank)


class Case(Model):
    name: str = Field(min_length=1)
    request: CaseRequest = CaseRequest()
    request_id: str = "test"
    mocks: dict[str, Script] = {}
    signals: tuple[CaseSignal, ...] = ()
    cancel_at_ms: Milliseconds | None = None
    expect: Expectation = Expectation()


class CaseFile(Model):
    flow: str | None = None
    """A path, from this file's folder."""
    subflows: tuple[str, ...] = ()
    """Files or folders, besides the flow's own folder."""
    adapters: dict[str, AdapterProfile] = {}
    adapters_file: str | None = None
    mocks: dict[str, Script] = {}
    """For every case that has none of its own for the node."""
    cases: tuple[Case, ...] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _is_no_flow(cls, fields: Json) -> Json:
        if isinstance(fields, dict) and "nodes" in fields and "cases" not in fields:
            raise ValueError("is a flow: give its test file, which has `cases`")
        return fields

    @field_validator("cases")
    @classmethod
    def _differ_in_name(cls, cases: tuple[Case, ...]) -> tuple[Case, ...]:
        name, count = Counter(case.name for case in cases).most_common(1)[0]
        if count > 1:
            raise ValueError(f"has {count} named `{name}`: give each its own name")
        return cases


@dataclass(frozen=True)
class Suite:
    file: CaseFile
    line: Callable[[Path], int | None]


def read_suite(source: bytes) -> Suite:
    """Raises InvalidDefinition."""
    document = read_document(source)
    try:
        return Suite(CaseFile.model_validate(document.value), document.line)
    except ValidationError as error:
        raise InvalidDefinition(problems_of(error, document, model=CaseFile)) from None
