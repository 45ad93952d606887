"""Turns pydantic's errors into problems that say how to mend a file."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dagdefs import limits
from dagdefs.errors import Problem, shorten
from dagdefs.fieldpath import MISSING, follow
from dagdefs.reading import Document, Path
from dagdefs.values import Json

_OWN_CODES = {"unresolved_reference"}
_PHRASES = {
    "missing": "is required",
    "extra_forbidden": "is not a known field",
    "model_type": "should be a mapping",
    "dict_type": "should be a mapping",
    "list_type": "should be a list",
    "tuple_type": "should be a list",
    "string_type": "should be text",
}


def problems_of(
    error: ValidationError,
    document: Document,
    at: Path = (),
    node_id: str | None = None,
    model: type[BaseModel] | None = None,
    args_by_adapter: Mapping[str, type[BaseModel]] | None = None,
) -> list[Problem]:
    """`at` is where the validated value stands in the document. No message repeats a value.

    With the `model` that refused it, an unknown field gets the nearest name that is not
    written beside it.
    """

    def hint(detail: ErrorDetails) -> str:
        if model is None or detail["type"] != "extra_forbidden":
            return ""
        *above, name = detail["loc"]
        written = follow(document.value, at)
        known = _fields_at(model, above, written, args_by_adapter or {})
        unused = [it for it in known if follow(written, (*above, it)) is MISSING]
        return did_you_mean(str(name), unused)

    return [
        Problem(
            code=detail["type"] if detail["type"] in _OWN_CODES else "invalid_definition",
            message=shorten(_sentence(detail, at, node_id) + hint(detail)),
            node_ids=() if node_id is None else (node_id,),
            line=document.line((*at, *detail["loc"])),
        )
        for detail in error.errors(include_url=False)[: limits.PROBLEMS]
        if not _is_knock_on(detail)
    ]


def _fields_at(
    model: type[BaseModel],
    path: Iterable[str | int],
    written: Json,
    args_by_adapter: Mapping[str, type[BaseModel]],
) -> dict[str, Any]:
    """Their types, by name. A key that is no field is a place in a list or mapping of models."""
    fields = _fields_in(model)
    for key in path:
        if key == "args" and key in fields:
            fields = _fields_in(args_by_adapter.get(str(follow(written, ("adapter",)))))
        elif key in fields:
            fields = _fields_in(fields[key])
        written = follow(written, (key,))
    return fields


def _fields_in(annotation: Any) -> dict[str, Any]:
    """Those of the model that a type is, or holds."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return {it.alias or name: it.annotation for name, it in annotation.model_fields.items()}
    return next(filter(None, map(_fields_in, get_args(annotation))), {})


def _is_knock_on(detail: ErrorDetails) -> bool:
    """Pydantic calls a list too short when it has left out the members that were wrong."""
    return detail["type"] == "too_short" and len(detail["input"]) >= detail["ctx"]["min_length"]


def did_you_mean(word: str, known: Collection[str]) -> str:
    """A sentence to append, or nothing. A long list would be slow to search for each fault."""
    close = difflib.get_close_matches(word[:100], known, n=1) if len(known) <= 200 else []
    return f" Did you mean `{close[0]}`?" if close else ""


def _sentence(detail: ErrorDetails, at: Path, node_id: str | None) -> str:
    path = detail["loc"] if node_id else (*at, *detail["loc"])
    field = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).lstrip(".")
    phrase = _PHRASES.get(detail["type"]) or _as_predicate(detail["msg"])
    phrase += "" if phrase.endswith((".", "?")) else "."
    if node_id is None:
        return f"`{field}` {phrase}" if field else f"The file {phrase}"
    return f"In `{node_id}`, `{field}` {phrase}" if field else f"`{node_id}` {phrase}"


def _as_predicate(message: str) -> str:
    for subject in ("Value error, ", "Input ", "String ", "Tuple ", "List "):
        message = message.removeprefix(subject)
    return message.replace(" after validation", "")
