"""Finds a test file's flow, its adapters and the flows that it calls, all on disk."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from api.trials.cases import Suite, read_suite
from api.trials.mocks import absent_flow
from dagdefs.calls import AdapterProfile
from dagdefs.errors import InvalidDefinition
from dagdefs.graph import Graph
from dagdefs.linking import link
from dagdefs.plan import Pinned, Plan
from dagdefs.registry import REGISTRY
from tracewalk.definitions import flow_name, load_adapters, problems_in, profiles
from tracewalk.errors import CommandError
from tracewalk.files import FLOW_SUFFIXES, TEST_MARK, flow_files, read_file

_ADVICE = {
    "unknown_adapter": "A test file takes `adapters_file`, or `adapters: {Crm: {kind: http}}`.",
    "cannot sign a callback": "In a test file's `adapters`, say `calls_back: true`.",
}


@dataclass(frozen=True)
class OpenSuite:
    suite: Suite
    flow_path: Path
    graph: Graph


def open_suite(path: Path, adapters_file: Path | None) -> OpenSuite:
    with problems_in(path):
        suite = read_suite(read_file(path))
    for index, case in enumerate(suite.file.cases):
        if not case.expect.model_dump(exclude_unset=True):
            where = f"{path}:{suite.line(('cases', index))}"
            raise CommandError(f"{where}: The case `{case.name}` checks nothing: give it `expect`.")
    flow_path = _flow_path(path, suite.file.flow)
    places = [flow_path.parent, *(path.parent / it for it in suite.file.subflows)]
    library = _Library(places, _adapters(path, suite, adapters_file))
    plan = library.compile(flow_path)
    with problems_in(flow_path):
        return OpenSuite(suite, flow_path, REGISTRY.load(link(plan, library.find)))


def _flow_path(path: Path, given: str | None) -> Path:
    if given is not None:
        return Path(os.path.normpath(path.parent / given))
    stem = path.stem.removesuffix(TEST_MARK)
    for beside in (path.with_name(stem + suffix) for suffix in FLOW_SUFFIXES):
        if beside != path and beside.is_file():
            return beside
    raise CommandError(
        f"{path}: Its flow is not beside it as {stem}.yaml. Name the file in `flow`."
    )


def _adapters(path: Path, suite: Suite, override: Path | None) -> dict[str, AdapterProfile]:
    own = suite.file.adapters_file
    from_file = profiles(load_adapters(override or (path.parent / own if own else None)))
    for name, profile in suite.file.adapters.items():
        if profile.kind not in REGISTRY.kinds:
            where, kinds = suite.line(("adapters", name)), ", ".join(REGISTRY.kinds)
            raise CommandError(f"{path}:{where}: The `kind` of `{name}` should be one of {kinds}.")
    return suite.file.adapters | from_file


class _Library:
    def __init__(self, places: list[Path], adapters: dict[str, AdapterProfile]) -> None:
        self._places = places
        self._adapters = adapters

    def compile(self, path: Path) -> Plan:
        source = read_file(path)
        try:
            with problems_in(path):
                return REGISTRY.compile(source, self._adapters, flow_name(path, source))
        except CommandError as error:
            advice = [it for sign, it in _ADVICE.items() if sign in str(error)]
            raise CommandError("\n".join([str(error), *advice])) from None

    def find(self, name: str) -> Pinned:
        match sorted(self._paths.get(name, ())):
            case []:
                return absent_flow(name)
            case [path]:
                return Pinned(version=1, plan=self.compile(path))
            case paths:
                raise CommandError(f"{paths[0]} and {paths[1]} are both the flow `{name}`.")

    @cached_property
    def _paths(self) -> dict[str, set[Path]]:
        paths: dict[str, set[Path]] = {}
        for name, path in self._named():
            paths.setdefault(name, set()).add(path.resolve())
        return paths

    def _named(self) -> Iterator[tuple[str, Path]]:
        """A file that cannot be read goes by its own name, and is refused if it is called."""
        for path in flow_files(self._places):
            source, name = read_file(path), path.stem
            with contextlib.suppress(InvalidDefinition, CommandError):
                name = flow_name(path, source)
            yield name, path
