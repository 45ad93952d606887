"""The shape of a flow file. Each node's own fields belong to its type, in `dagdefs.nodes`."""

import re
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, field_validator

from dagdefs import limits
from dagdefs.model import NOT_BOOLEAN, Model, Omittable
from dagdefs.values import Json

FlowName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]
Duration = Annotated[int, Field(ge=1, le=limits.DURATION_MS), NOT_BOOLEAN]

COSMETIC = frozenset({"label", "position", "yes_label", "no_label"})
"""The fields of a node that change nothing in a run."""


class Dispatch(StrEnum):
    LAYERS = "layers"
    READY = "ready"


class Mode(StrEnum):
    STANDARD = "standard"
    EXPRESS = "express"


class Connection(Model):
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    port: str = "out"
    """The output of the `from` node."""
    type: Literal["primary", "dependency"] = "primary"
    """A dependency orders two slots without being the second one's input."""
    use_result: bool = False
    """Put the first slot's result in the second one's `deps`."""
    on_skip: Literal["skip_b", "run_anyway"] = "skip_b"
    """What the second slot does when the first was skipped."""


class Callback(Model):
    adapter: str
    """An `http` adapter that has `callbacks`."""
    path: str = ""
    """Below the adapter's `base_url`."""

    @field_validator("path")
    @classmethod
    def _is_plain(cls, path: str) -> str:
        if not re.fullmatch(r"(/[\w~-][\w~.-]*)*/?", path, re.ASCII):
            raise ValueError("should be a plain path such as `/hooks/done`, with no template")
        return path


class FlowSettings(Model):
    """The fields of a flow other than its graph."""

    name: Omittable[FlowName] = None
    schema_version: Literal[1] = 1
    description: Omittable[str] = None
    input_schema: Omittable[dict[str, Json]] = None
    """A JSON Schema for the request's body. A mismatch starts no run."""
    output_schema: Omittable[dict[str, Json]] = None
    """A JSON Schema for the body of a 2xx response, for the flow's OpenAPI and its tests."""
    timeout_ms: Omittable[Duration] = None
    """For the whole run."""
    dispatch: Dispatch = Dispatch.LAYERS
    """Whether a call waits for every call of earlier layers, or only for its own inputs."""
    mode: Mode = Mode.STANDARD
    """`express` runs reads as local activities."""
    business_key: Omittable[str] = None
    """A template for the name that people will look this run up by, such as an order number."""
    sensitive: tuple[str, ...] = ()
    """Paths such as `request.body.card` or `nodes.crm.ssn`, whose values traces mask."""
    callback: Omittable[Callback] = None
    """Where to send a signed POST when a run has ended."""


class Definition(FlowSettings):
    nodes: tuple[dict[str, Json], ...]
    connections: tuple[Connection, ...] = ()

    def as_written(self) -> dict[str, Json]:
        """As JSON, without the defaults that its author left out."""
        return self.model_dump(mode="json", exclude_unset=True)
