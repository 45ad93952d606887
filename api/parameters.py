"""Parameters and filters that several routes share."""

import re
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, BeforeValidator, StringConstraints

from api.flows.schemas import MAX_VERSION
from dagdefs.definition import FlowName


def in_utc(at: datetime) -> datetime:
    try:
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


def _begins_with_a_date(given: object) -> object:
    """Pydantic would take a number, such as 30 or 2026, for seconds since 1970."""
    if isinstance(given, datetime) or re.match(r"[0-9]{4}-", str(given)):
        return given
    raise ValueError("should be a time, such as 2026-03-01T09:30:00Z")


Instant = Annotated[datetime, BeforeValidator(_begins_with_a_date), AfterValidator(in_utc)]
Term = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")]
FlowNameInPath = Annotated[FlowName, Path(examples=["customer-360"])]
VersionInPath = Annotated[int, Path(ge=1, le=MAX_VERSION, examples=[1])]
RequestIdInPath = Annotated[
    str, Path(max_length=200, pattern=r"^[^\x00]+$", description="From `X-Request-Id`.")
]
