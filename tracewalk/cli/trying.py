"""Runs test files, and says how each case went."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import typer

from api.trials.checking import check_case
from api.trials.coverage import Coverage
from tracewalk.cli.output import printable
from tracewalk.errors import CommandError
from tracewalk.suites import open_suite


@dataclass(frozen=True)
class Result:
    path: Path
    name: str
    faults: list[str] = field(default_factory=list)
    seconds: float = 0
    is_error: bool = False
    """Its file could not be run."""


class Session:
    def __init__(self, adapters: Path | None, only: str) -> None:
        self.results: list[Result] = []
        self._adapters = adapters
        self._only = only.casefold()
        self._coverage: dict[Path, tuple[Path, Coverage]] = {}

    def run_file(self, path: Path) -> None:
        """One bad file does not keep the others from being tried."""
        print(printable(str(path)))
        try:
            opened = open_suite(path, self._adapters)
        except CommandError as error:
            self._add(Result(path, "(the file)", str(error).splitlines(), is_error=True))
            return
        fresh = opened.flow_path, Coverage(opened.graph)
        _, coverage = self._coverage.setdefault(opened.flow_path.resolve(), fresh)
        for index, case in enumerate(opened.suite.file.cases):
            if self._only in case.name.casefold():
                began = time.perf_counter()
                checked = check_case(opened.graph, opened.suite, index)
                coverage.add(checked)
                faults = [f"{path}:{it.line or 1}: {it.message}" for it in checked.faults]
                self._add(Result(path, case.name, faults, time.perf_counter() - began))

    def report(self, min_coverage: int) -> None:
        """A flow with too few branches taken counts as a case that fails."""
        cases = list(self.results)
        print()
        for path, coverage in self._coverage.values():
            summary = coverage.summary()
            missed = f". Not taken: {', '.join(summary.missed)}" if summary.missed else ""
            line = f"{path}: {summary.taken} of {summary.total} branches{missed}"
            print(printable(line))
            if 100 * summary.taken < min_coverage * summary.total:
                self._add(Result(path, f"takes {min_coverage}% of its branches", [line]))
        passed, ms = sum(not it.faults for it in cases), 1000 * sum(it.seconds for it in cases)
        print(f"{passed} passed, {len(self.results) - passed} failed, in {ms:.0f} ms")

    def _add(self, result: Result) -> None:
        self.results.append(result)
        word = typer.style("FAIL", fg="red") if result.faults else typer.style("ok  ", fg="green")
        typer.echo(f"  {word}  {printable(result.name)}")
        for fault in result.faults:
            print(f"        {printable(fault)}")
