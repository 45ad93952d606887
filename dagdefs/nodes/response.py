from collections.abc import Mapping
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from dagdefs.headers import FRAMING_HEADERS, Headers, refuse_headers, render_headers
from dagdefs.model import NOT_BOOLEAN
from dagdefs.nodes.contract import Node, PortType, Result
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.trace import Answer

_RUN_HEADERS = {"x-request-id", "x-run-status", "x-skipped-slots"}
# A flow answers on the canvas's origin, so it must not script it or replace its session.
_OUR_HEADERS = _RUN_HEADERS | {"content-security-policy", "set-cookie"}


class Response(Node):
    """Answers the flow's caller. Several may stand on exclusive branches."""

    type_name = "response"
    category = "flow"
    ports: ClassVar[Mapping[str, PortType]] = {}

    status: Annotated[int, Field(ge=200, le=599), NOT_BOOLEAN] = 200
    """The HTTP status that the caller gets."""
    headers: Headers = {}
    """Text, with templates, by name."""
    body: Template | None = None
    """Its input, unless given."""

    @field_validator("headers")
    @classmethod
    def _leaves_our_headers_alone(cls, headers: Headers) -> Headers:
        return refuse_headers(headers, FRAMING_HEADERS | _OUR_HEADERS)

    def run(self, scope: Scope) -> Result:
        body = scope.input
        if "body" in self.model_fields_set:
            body = self.body.render(scope) if self.body else None
        headers = render_headers(self.headers, scope)
        return Result(body, answer=Answer(status=self.status, headers=headers, body=body))
