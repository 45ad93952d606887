from collections.abc import Mapping
from typing import ClassVar

from dagdefs.nodes.contract import Node, PortType, Result
from dagdefs.predicates import Predicate
from dagdefs.scope import Scope


class Decision(Predicate, Node):
    """Sends its input down the YES or the NO branch, and records what it compared."""

    type_name = "decision"
    category = "routing"
    ports: ClassVar[Mapping[str, PortType]] = {"yes": PortType.ANY, "no": PortType.ANY}

    yes_label: str = "yes"
    """Shown on the YES connection. The port's name stays `yes`."""
    no_label: str = "no"
    """Shown on the NO connection."""

    def run(self, scope: Scope) -> Result:
        holds, evidence = self.judge(scope)
        return Result(scope.input, "yes" if holds else "no", evidence)
