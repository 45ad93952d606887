"""Reading the operator's adapters file."""

from collections.abc import Iterator, Mapping

from pydantic import ValidationError

from activities.adapter import Adapter, AdapterConfig
from dagdefs.errors import InvalidDefinition, Problem
from dagdefs.reading import Document, Path, read_document
from dagdefs.validation import problems_of
from dagdefs.values import Json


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
    if path := next(_keys_run_together(entry, (name,)), None):
        # The usual message would name the key, and so quote its value.
        message = f"`{name}` has a key with a `:` in it: put a space after the colon."
        raise _refusal(message, document.line(path))
    try:
        return kinds[kind].Config.model_validate(entry)
    except ValidationError as error:
        raise InvalidDefinition(
            problems_of(error, document, (name,), model=kinds[kind].Config)
        ) from None


def _keys_run_together(value: Json, at: Path) -> Iterator[Path]:
    """YAML reads `{secret:abc}` as one key with no value."""
    for key, member in value.items() if isinstance(value, dict) else ():
        if member is None and ":" in key:
            yield (*at, key)
        yield from _keys_run_together(member, (*at, key))


def _refusal(message: str, line: int | None) -> InvalidDefinition:
    return InvalidDefinition([Problem(code="invalid_definition", message=message, line=line)])
