"""Reading the operator's adapters file."""

from collections.abc import Mapping

from pydantic import ValidationError

from activities.adapter import Adapter, AdapterConfig
from dagdefs.errors import InvalidDefinition, Problem
from dagdefs.reading import Document, read_document
from dagdefs.validation import problems_of


def read_adapters(data: bytes, kinds: Mapping[str, type[Adapter]]) -> dict[str, AdapterConfig]:
    """Each adapter's config by name. Raises InvalidDefinition with every problem."""
    document = read_document(data)
    if not isinstance(document.value, dict):
        raise _refusal("An adapters file should map names to adapters.", document.line(()))
    configs = {}
    problems: list[Problem] = []
    for name in document.value:
        try:
            configs[name] = _read_entry(document, name, kinds)
        except InvalidDefinition as refusal:
            problems += refusal.problems
    if problems:
        raise InvalidDefinition(problems)
    return configs


def _read_entry(document: Document, name: str, kinds: Mapping[str, type[Adapter]]) -> AdapterConfig:
    entry = document.value[name]
    kind = entry.get("kind") if isinstance(entry, dict) else None
    if not isinstance(kind, str) or kind not in kinds:
        line = document.line((name, "kind"))
        raise _refusal(f"`{name}` needs a `kind`, one of: {', '.join(sorted(kinds))}.", line)
    try:
        return kinds[kind].Config.model_validate(entry)
    except ValidationError as error:
        raise InvalidDefinition(problems_of(error, document, at=(name,))) from None


def _refusal(message: str, line: int | None) -> InvalidDefinition:
    return InvalidDefinition([Problem(code="invalid_definition", message=message, line=line)])
