"""Parameters and filters that several routes share."""

from datetime import UTC, datetime
from typing import Annotated

from fastapi import Path
from pydantic import AfterValidator, StringConstraints

from api.flows.schemas import MAX_VERSION
from dagdefs.definition import FlowName


def in_utc(at: datetime) -> datetime:
    try:
        return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is out of range") from None


Instant = Annotated[datetime, AfterValidator(in_utc)]
Term = Annotated[str, StringConstraints(max_length=500, pattern=r"^[^\x00]*$")]
FlowNameInPath = Annotated[FlowName, Path(examples=["customer-360"])]
VersionInPath = Annotated[int, Path(ge=1, le=MAX_VERSION, examples=[1])]
RequestIdInPath = Annotated[
    str, Path(max_length=200, pattern=r"^[^\x00]+$", description="From `X-Request-Id`.")
]
