import re
from functools import cached_property
from typing import Annotated, Literal
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, field_validator

from dagdefs.calls import Effect
from dagdefs.errors import FlowError
from dagdefs.expressions import Expression
from dagdefs.headers import FRAMING_HEADERS, Headers, refuse_headers, render_headers
from dagdefs.kinds.args import Args
from dagdefs.scope import Scope
from dagdefs.templates import Template, Text
from dagdefs.values import Json, type_name

Method = Annotated[
    Literal["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]

_URL_PUNCTUATION = "/?%!$&'()*+,;=:@"


class HttpArgs(Args):
    """One HTTP request. Gives parsed JSON, text for other types, and null when empty."""

    kind = "http"

    method: Method = "GET"
    path: Text = Text("")
    """Below the adapter's `base_url`. A template's value stays inside its segment."""
    query: dict[str, Template] = {}
    """A list repeats its name, and null leaves it out."""
    headers: Headers = {}
    body: Template | None = None
    """Sent as JSON. Without it, a POST, PUT or PATCH sends `deps` if the node has any."""

    @field_validator("path")
    @classmethod
    def _stays_below_base_url(cls, path: Text) -> Text:
        written = "".join(part if isinstance(part, str) else "x" for part in path.parts)
        location = unquote(written.partition("?")[0])
        if re.match(r"//|[a-zA-Z][\w+.-]*://", location):
            raise ValueError("should be a path, not a URL: the adapter names the host")
        if {".", ".."} & set(re.split(r"[/\\;]", location)):
            raise ValueError("cannot have a `.` or `..` segment")
        return path

    @field_validator("headers")
    @classmethod
    def _leaves_our_headers_alone(cls, headers: Headers) -> Headers:
        return refuse_headers(headers, FRAMING_HEADERS | {"host", "idempotency-key"})

    def effect(self) -> Effect:
        if self.method in ("POST", "PATCH"):
            return Effect.UNSAFE
        return Effect.IDEMPOTENT if self.method in ("PUT", "DELETE") else Effect.READ

    def render(self, scope: Scope) -> dict[str, Json]:
        """`path` is percent-encoded already, and may end in a query. `query` is plain text."""
        args: dict[str, Json] = {"method": self.method, "path": self._render_path(scope)}
        if self.query:
            args["query"] = self._render_query(scope)
        if self.headers:
            args["headers"] = render_headers(self.headers, scope)
        if "body" in self.model_fields_set:
            args["body"] = self.body.render(scope) if self.body else None
        elif scope.deps is not None and self.method in ("POST", "PUT", "PATCH"):
            args["body"] = scope.deps
        return args

    @cached_property
    def _quoted_path(self) -> list[str | Expression]:
        parts = self.path.parts
        return [quote(it, safe=_URL_PUNCTUATION) if isinstance(it, str) else it for it in parts]

    def _render_path(self, scope: Scope) -> str:
        path = ""
        for part in self._quoted_path:
            if isinstance(part, str):
                path += part
            elif "?" in path:
                path += quote(scope.text_of(part.evaluate(scope)), safe="")
            else:
                path += _segment(part.source, part.evaluate(scope), scope)
        return path

    def _render_query(self, scope: Scope) -> dict[str, list[str]]:
        query = {}
        for name, template in self.query.items():
            value = template.render(scope)
            members = value if isinstance(value, list) else [value]
            query[name] = [scope.text_of(member) for member in members if member is not None]
        return query


def _segment(source: str, value: Json, scope: Scope) -> str:
    if value is None or isinstance(value, dict | list):
        raise FlowError("template_error", f"`{source}` is {type_name(value)}, not a path value.")
    if value in ("", ".", ".."):
        raise FlowError("template_error", f"`{source}` is '{value}', which would change the path.")
    return quote(scope.text_of(value), safe="")
