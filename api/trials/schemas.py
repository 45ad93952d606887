from pydantic import Field

from api.flows.schemas import MAX_VERSION
from api.parameters import Instant
from api.runs.schemas import NodeDetail
from api.trials.coverage import BranchCoverage
from dagdefs import limits
from dagdefs.errors import Problem
from dagdefs.model import Model, Omittable
from dagdefs.trace import Answer, RunStatus, Trace

MOST_RUNS = 100_000


class BacktestFilters(Model):
    version: int | None = Field(None, ge=1, le=MAX_VERSION)
    status: RunStatus | None = None
    since: Instant | None = None
    until: Instant | None = None
    limit: int = Field(10_000, ge=1, le=MOST_RUNS)
    """The newest so many."""


class TestOrder(Model):
    definition: str = Field(max_length=limits.DEFINITION_BYTES)
    """The text of a flow file."""
    tests: str = Field(max_length=limits.DEFINITION_BYTES, examples=["cases: [{name: first}]"])
    """The text of a test file. The server's own adapters and flows stand for those it names."""
    show: int = Field(0, ge=0)
    """The position of the case whose run is given."""


class CaseResult(Model):
    name: str
    faults: list[Problem]
    """It has passed if there are none."""


class MockRun(Model):
    trace: Trace
    """Its times are virtual. It is `running` if it came to a call that has no mock."""
    nodes: list[NodeDetail]
    answer: Omittable[Answer] = None


class TestResults(Model):
    cases: list[CaseResult]
    coverage: BranchCoverage
    shown: Omittable[MockRun] = None
    """Absent if that case started no run."""
