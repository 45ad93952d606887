"""JSON with `{{ ... }}` in its strings, as a field of a node."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from pydantic import BaseModel
from pydantic_core import CoreSchema, core_schema

from dagdefs import limits
from dagdefs.expressions import Expression
from dagdefs.scope import Reference, Scope
from dagdefs.values import Json, as_text, type_name

# Quoted text, in which braces do not count, or a brace.
_TOKEN = re.compile(r"""(['"`])(?:\\.|(?!\1)[^\\])*+\1?|[{}]""", re.DOTALL)


class _Pieces(tuple[str | Expression, ...]):
    """A string that mixes text and expressions."""


class Template:
    """Any JSON. A string that is one template keeps the type of the value that it reads."""

    _json_schema: ClassVar[dict[str, Json]] = {"x-template": "json"}

    def __init__(self, source: Json) -> None:
        self.source = source
        self.expressions: list[Expression] = []
        self._shape = self._parse(source)

    def render(self, scope: Scope) -> Json:
        return _fill(self._shape, scope) if self.expressions else self.source

    def references(self) -> Iterator[Reference]:
        for expression in self.expressions:
            yield from expression.references

    def value_type(self) -> str | None:
        """The JSON type that it gives, where that does not depend on the run."""
        if isinstance(self._shape, Expression):
            return None
        return "number" if isinstance(self.source, float) else type_name(self.source)

    def _parse(self, value: Json) -> Any:
        if isinstance(value, dict):
            if any("{{" in key for key in value):
                raise ValueError("has a template in a key, but only values take them")
            return {key: self._parse(member) for key, member in value.items()}
        if isinstance(value, list):
            return [self._parse(member) for member in value]
        if not isinstance(value, str) or "{{" not in value:
            return value
        parts = _Pieces(_split(value))
        self.expressions += [part for part in parts if isinstance(part, Expression)]
        return parts[0] if len(parts) == 1 else parts

    @classmethod
    def _validate(cls, value: Json) -> Self:
        return value if isinstance(value, cls) else cls(value)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> CoreSchema:
        as_written = core_schema.plain_serializer_function_ser_schema(lambda it: it and it.source)
        return core_schema.no_info_plain_validator_function(cls._validate, serialization=as_written)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: Any) -> dict[str, Json]:
        return dict(cls._json_schema)


class Text(Template):
    """A template that always gives text."""

    _json_schema: ClassVar[dict[str, Json]] = {"type": "string", "x-template": "text"}

    def __init__(self, source: Json) -> None:
        if source is None or isinstance(source, dict | list):
            raise ValueError("should be text")
        super().__init__(getattr(source, "spelling", None) or as_text(source))
        shape = self._shape
        self.parts = shape if isinstance(shape, _Pieces) else _Pieces([shape])

    def render(self, scope: Scope) -> str:
        return _join(self.parts, scope)


def render_fields(model: BaseModel, scope: Scope) -> dict[str, Json]:
    """A model as JSON, with every template in it filled in."""
    return {name: _fill(value, scope) for name, value in model}


def _fill(shape: Any, scope: Scope) -> Json:
    match shape:
        case Expression():
            return shape.evaluate(scope)
        case dict():
            return {key: _fill(member, scope) for key, member in shape.items()}
        case _Pieces():
            return _join(shape, scope)
        case list() | tuple():
            return [_fill(member, scope) for member in shape]
        case Template():
            return shape.render(scope)
        case BaseModel():
            return render_fields(shape, scope)
    return shape


def _join(parts: _Pieces, scope: Scope) -> str:
    return "".join(
        part if isinstance(part, str) else scope.text_of(part.evaluate(scope)) for part in parts
    )


def _split(text: str) -> Iterator[str | Expression]:
    position = 0
    while (opening := text.find("{{", position)) >= 0:
        if opening > position:
            yield text[position:opening]
        closing = _closing_braces(text, opening + 2)
        yield Expression(text[opening + 2 : closing].strip())
        position = closing + 2
    if position < len(text):
        yield text[position:]


def _closing_braces(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start, start + limits.EXPRESSION_CHARS + 100):
        if depth == 0 and text.startswith("}}", token.start()):
            return token.start()
        depth += {"{": 1, "}": -1}.get(token[0], 0)
    raise ValueError(
        f"has a `{{{{` with no `}}}}` within the limit of {limits.EXPRESSION_CHARS} characters; "
        "check its quotes, and for the braces themselves write {{ '{{' }}"
    )
