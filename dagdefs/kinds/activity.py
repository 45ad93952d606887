from pydantic import Field

from dagdefs import limits
from dagdefs.kinds.args import Args
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.values import Json, dump_json, too_large, weigh_wrapped


class ActivityArgs(Args):
    """An existing Temporal activity, on any worker. Gives its result."""

    kind = "activity"

    name: str = Field(min_length=1, max_length=255)
    """The activity's type."""
    input: Template | None = None
    """Its one argument. Without it: `deps` if the node has any, else no argument."""

    def render(self, scope: Scope) -> dict[str, Json]:
        args: dict[str, Json] = {"name": self.name}
        if "input" in self.model_fields_set:
            args["input"] = self.input.render(scope) if self.input else None
        elif scope.deps is not None:
            args["input"] = scope.deps
        weigh_wrapped(args)  # Before it is unfolded.
        if len(dump_json(args)) > limits.ACTIVITY_INPUT_BYTES:
            raise too_large("An activity's input", limits.ACTIVITY_INPUT_BYTES)
        return args
