from collections.abc import Mapping
from typing import ClassVar

from dagdefs.nodes.contract import OUT, Node, PortType, Result
from dagdefs.scope import Scope
from dagdefs.templates import Template, Text


class Transform(Node):
    """Builds a new value from the run's data."""

    type_name = "transform"
    category = "data"

    value: Template
    """Any JSON, with templates."""

    def output_types(self) -> Mapping[str, PortType]:
        known = self.value.value_type()
        return self.ports if known in (None, "null") else {OUT: PortType(known)}

    def run(self, scope: Scope) -> Result:
        return Result(self.value.render(scope))


class StringTemplate(Node):
    """Builds text from the run's data."""

    type_name = "template.string"
    category = "data"
    ports: ClassVar[Mapping[str, PortType]] = {OUT: PortType.STRING}

    template: Text
    """A value that is not text is written as JSON."""

    def run(self, scope: Scope) -> Result:
        return Result(self.template.render(scope))
