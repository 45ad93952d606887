"""The contract between a flow's `args` and an adapter kind."""

from collections.abc import Mapping
from typing import ClassVar

from dagdefs.calls import Effect
from dagdefs.model import Model
from dagdefs.scope import Scope
from dagdefs.templates import Template, render_fields
from dagdefs.values import Json


class Args(Model):
    """What a flow may ask of one kind of adapter. Fields of type `Template` take run data."""

    kind: ClassVar[str]

    def effect(self) -> Effect:
        """Known at publish, so it cannot depend on a template."""
        return Effect.UNSAFE

    def render(self, scope: Scope) -> dict[str, Json]:
        """The `Call.args` that the adapter will receive."""
        return render_fields(self, scope)


class UncheckedArgs(Args, extra="allow"):
    """For an adapter whose kind is not known. Only the templates can be checked."""

    __pydantic_extra__: dict[str, Template]


Kinds = Mapping[str, type[Args]]
