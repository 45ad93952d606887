"""Path parameters that several routes share."""

from typing import Annotated

from fastapi import Path

from api.flows.schemas import MAX_VERSION
from dagdefs.definition import FlowName

FlowNameInPath = Annotated[FlowName, Path(examples=["customer-360"])]
VersionInPath = Annotated[int, Path(ge=1, le=MAX_VERSION, examples=[1])]
RequestIdInPath = Annotated[
    str, Path(max_length=200, pattern=r"^[^\x00]+$", description="From `X-Request-Id`.")
]
