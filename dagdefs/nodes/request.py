from dagdefs.nodes.contract import Node, Result
from dagdefs.scope import Scope
from dagdefs.trace import Echo


class RequestNode(Node):
    """The flow's one entry. Its output is the request's body."""

    type_name = "request"
    category = "flow"
    accepts = None

    def run(self, scope: Scope) -> Result:
        return Result(scope.request.body, echo=Echo.INPUT)


class Source(RequestNode):
    """Another name for `request`."""

    type_name = "source"
