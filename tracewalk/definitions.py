"""Flow files and the adapters file, with their problems put as a compiler would put them."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from activities.adapter import AdapterConfig
from activities.adapter_file import read_adapters
from dagdefs.calls import AdapterProfile
from dagdefs.definition import FlowSettings
from dagdefs.errors import InvalidDefinition, Problem
from dagdefs.reading import read_document
from tracewalk.errors import CommandError
from tracewalk.files import read_file
from tracewalk.plugins import load_plugins


def load_adapters(path: Path | None) -> dict[str, AdapterConfig]:
    kinds = load_plugins()
    if path is None:
        return {}
    with problems_in(path):
        return read_adapters(read_file(path), kinds)


def profiles(adapters: Mapping[str, AdapterConfig]) -> dict[str, AdapterProfile]:
    return {name: config.profile() for name, config in adapters.items()}


def flow_name(path: Path, source: bytes, given: str | None = None) -> str:
    """The given one, else the one in the file, else the file's own."""
    flow = read_document(source).value
    written = flow.get("name") if isinstance(flow, dict) else None
    name = str(given or written or unicodedata.normalize("NFC", path.stem))
    try:
        FlowSettings(name=name)
    except ValidationError:
        advice = "Give it a `name` of up to 100 letters, digits, `_`, `.` and `-`."
        raise CommandError(f"{path}: `{name}` cannot name a flow. {advice}") from None
    return name


@contextmanager
def problems_in(path: Path) -> Iterator[None]:
    try:
        yield
    except InvalidDefinition as error:
        raise CommandError(listed(path, error.problems)) from None


def listed(path: Path, problems: Iterable[Problem], label: str = "") -> str:
    return "\n".join(
        f"{path}:{problem.line or 1}: {label}{problem.code}: {problem.message}"
        for problem in problems
    )
