"""What is allowed in a flow, but is seldom what its author meant."""

from dagdefs.errors import Problem
from dagdefs.nodes.response import Response
from dagdefs.plan import Plan


def warnings_about(plan: Plan) -> list[Problem]:
    if any(node["type"] == Response.type_name for node in plan.definition.nodes):
        return []
    message = "The flow has no `response` node, so its caller always gets 204 and no body."
    return [Problem(code="no_response", message=message)]
