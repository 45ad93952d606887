"""Flow files and the adapters file, with their problems put as a compiler would put them."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from activities.adapter import AdapterConfig
from dagdefs.calls import AdapterProfile
from dagdefs.definition import FlowSettings
from dagdefs.errors import InvalidDefinition, Problem
from dagdefs.reading import read_document
from tracewalk.errors import CommandError
from tracewalk.files import read_file

_ABOUT_OTHER_FLOWS = ("unknown_flow", "recursive_flow")


def load_adapters(path: Path | None) -> dict[str, AdapterConfig]:
    # These bring in every node type, which `publish` leaves to the server.
    from activities.adapter_file import read_adapters
    from tracewalk.plugins import load_plugins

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


class Refusal(CommandError):
    def __init__(self, path: Path, problems: Collection[Problem]) -> None:
        super().__init__(listed(path, problems))
        self.awaits_a_flow = any(problem.code in _ABOUT_OTHER_FLOWS for problem in problems)


class Rounds:
    """Gives each file, and again those that await another flow for as long as any gets through.

    One bad file does not keep the others from being tried.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = list(paths)
        self.faults: dict[Path, CommandError] = {}

    def __iter__(self) -> Iterator[Path]:
        paths = self._paths
        while paths:
            yield from paths
            paths = self.waiting() if len(self.waiting()) < len(paths) else []

    @contextmanager
    def trying(self, path: Path) -> Iterator[None]:
        self.faults.pop(path, None)
        try:
            yield
        except CommandError as error:
            self.faults[path] = error

    def waiting(self) -> list[Path]:
        faults = self.faults.items()
        return [path for path, it in faults if isinstance(it, Refusal) and it.awaits_a_flow]

    def raise_faults(self) -> None:
        if self.faults:
            raise CommandError("\n".join(dict.fromkeys(map(str, self.faults.values()))))


@contextmanager
def problems_in(path: Path) -> Iterator[None]:
    try:
        yield
    except InvalidDefinition as error:
        raise Refusal(path, error.problems) from None


def listed(path: Path, problems: Iterable[Problem], label: str = "") -> str:
    return "\n".join(
        f"{path}:{problem.line or 1}: {label}{problem.code}: {problem.message}"
        for problem in problems
    )
