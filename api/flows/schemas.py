from datetime import datetime

from pydantic import Field

from dagdefs.checks.choices import FlowWarning
from dagdefs.errors import Problem
from dagdefs.model import Model
from dagdefs.values import Json

MAX_VERSION = 2**31 - 1


class VersionSummary(Model):
    name: str = Field(examples=["customer-360"])
    version: int = Field(examples=[3])
    digest: str
    """SHA-256 of the definition. Layout and comments do not change it."""
    description: str | None
    published_at: datetime
    published_by: str


class FlowSummary(VersionSummary):
    """A flow, at the version that new runs use."""

    latest_version: int
    retired: bool
    paused: bool


class Published(FlowSummary):
    warnings: list[FlowWarning]


class Version(VersionSummary):
    definition: dict[str, Json]
    source: str
    """The file as it was published."""


class Flow(FlowSummary, Version):
    pass


class FlowList(Model):
    flows: list[FlowSummary]


class VersionList(Model):
    versions: list[VersionSummary]
    """Newest first."""


class Rollback(Model):
    version: int | None = Field(None, ge=1, le=MAX_VERSION, strict=True, examples=[2])
    """By default, the one before the current one."""


class Pause(Model):
    reason: str | None = Field(None, max_length=500, examples=["The carrier is down."])
    """For the audit log."""


class Validation(Model):
    problems: list[Problem]
    warnings: list[FlowWarning]
    definition: Json
    """The file as JSON, even if it has problems. Null if it could not be read."""
