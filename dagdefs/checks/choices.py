"""The branch choices behind a warning: few of them, and enough to cause it."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from dagdefs.checks.diagram import ALWAYS, Diagram, Runs
from dagdefs.errors import Problem
from dagdefs.model import Model, Omittable

_MOST_SIFTED = 64
_MOST_TOLD = 6


class Choice(Model):
    """One thing that a run does."""

    node_id: str
    does: Literal["takes", "passes", "drops", "fails", "is_won"]
    """A router takes a port, a filter passes or drops, any node may fail, and a race is won."""
    port: Omittable[str] = None
    """The one that is taken."""
    by: Omittable[str] = None
    """The winner's id."""

    def __str__(self) -> str:
        if self.does == "is_won":
            return f"`{self.by}` wins `{self.node_id}`"
        return (
            f"`{self.node_id}` {self.does} `{self.port}`"
            if self.port
            else f"`{self.node_id}` {self.does}"
        )


class FlowWarning(Problem):
    """Something that is allowed, but is seldom what its author meant."""

    choices: tuple[Choice, ...] = ()
    """It happens in a run that makes all of these, and in which nothing else fails."""


class Way(NamedTuple):
    choice: Choice
    runs: Runs
    variables: Sequence[Runs]
    """Those of the choice's own node."""


class Cause(NamedTuple):
    ways: list[Way]
    example: set[Runs]
    """One run in which they happen."""
    needs_no_failure: bool

    @property
    def choices(self) -> tuple[Choice, ...]:
        return tuple(way.choice for way in self.ways)

    def __str__(self) -> str:
        told = [*map(str, self.choices[:_MOST_TOLD])]
        if len(self.ways) > _MOST_TOLD:
            told.append(f"{len(self.ways) - _MOST_TOLD} more choices are made")
        if not told:
            return "When nothing fails" if self.needs_no_failure else "In every run"
        return "When " + " and ".join(filter(None, [", ".join(told[:-1]), told[-1]]))


class Causes:
    def __init__(self, diagram: Diagram, ways: list[Way]) -> None:
        self._sets = diagram
        self._ways = ways
        failures = [way for way in ways if way.choice.does == "fails"]
        self._failures = {way.variables[0] for way in failures}
        self.no_failure = self._none_of(self._failures | {way.runs for way in failures})

    def of(self, runs: Runs, among: Runs, untold: Runs = ALWAYS) -> Cause:
        """Choices that put any run of `among` in `runs`, taken from a run in all three sets."""
        sets = self._sets
        found = sets.both(sets.both(runs, among), untold)
        example = sets.example(sets.both(found, self.no_failure) or found)
        holds, variables = sets.membership(example), sets.variables_of(runs)
        sets.spend(len(self._ways) // 4)
        ways = [way for way in self._ways if holds(way.runs)]
        failures = [way for way in ways if way.choice.does == "fails"]
        spared = (self._failures & variables) - example
        others = sets.both(sets.without(among, runs), self._none_of(spared))
        for way in failures:
            others = sets.both(others, way.runs)
        telling = [way for way in ways if not variables.isdisjoint(way.variables)]
        kept = {way.choice for way in failures + self._fewest(telling, others)}
        return Cause([way for way in ways if way.choice in kept], example, bool(spared))

    def _fewest(self, ways: list[Way], others: Runs) -> list[Way]:
        """Those that keep a run out of `others`. A late choice implies the ones that led to it."""
        kept: list[Way] = []
        while others and ways:
            latest = accumulate(
                (way.runs for way in reversed(ways[-_MOST_SIFTED:])),
                self._sets.both,
                initial=others,
            )
            count = next((count for count, left in enumerate(latest) if not left), None)
            if count is None:
                return kept + ways
            needed, *ways = ways[-count:]
            kept.append(needed)
            others = self._sets.both(others, needed.runs)
        return kept

    def _none_of(self, sets: set[Runs]) -> Runs:
        return self._sets.without(ALWAYS, self._sets.union(sets))
