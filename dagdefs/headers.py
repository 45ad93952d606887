"""HTTP headers that a flow reads or writes."""

import re
from collections.abc import Set
from typing import Annotated

from pydantic import AfterValidator

from dagdefs import limits
from dagdefs.errors import FlowError
from dagdefs.scope import Scope
from dagdefs.templates import Text

FRAMING_HEADERS = frozenset(
    {"connection", "content-encoding", "content-length", "keep-alive", "transfer-encoding"}
    | {"expect", "te", "trailer", "upgrade"}
)

_NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_CREDENTIAL = re.compile(
    r"authori[sz]ation|authentication|cookie|secret|passw|credential"
    r"|(api|access|private|subscription|functions|app|application)[-_]?key"
    r"|(?<!page[-_])(?<!continuation[-_])token$|(^|[-_])(auth|jwt|signature)($|[-_])"
)


def is_credential(name: str) -> bool:
    return bool(_CREDENTIAL.search(name.lower()))


def _check(headers: dict[str, Text]) -> dict[str, Text]:
    for name, value in headers.items():
        if not _NAME.fullmatch(name):
            raise ValueError(f"has `{name}`, which is not a header's name")
        if any(isinstance(part, str) and _CONTROL.search(part) for part in value.parts):
            raise ValueError(f"has a line break or control character in `{name}`")
    return headers


Headers = Annotated[dict[str, Text], AfterValidator(_check)]


def refuse_headers(headers: Headers, reserved: Set[str]) -> Headers:
    for name in headers:
        if name.lower() in reserved:
            raise ValueError(f"cannot set `{name}`, which Tracewalk sets")
    return headers


def render_headers(headers: Headers, scope: Scope) -> dict[str, str]:
    rendered = {name: value.render(scope).strip(" \t") for name, value in headers.items()}
    for name, value in rendered.items():
        if _CONTROL.search(value):
            raise FlowError("template_error", f"The header {name} would hold a control character.")
        if len(value) > limits.HEADER_CHARS:
            message = f"The header {name} is over the limit of {limits.HEADER_CHARS} characters."
            raise FlowError("template_error", message)
    return rendered
