"""The checks themselves. Each asks a survey for the runs in which one thing goes wrong."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from dagdefs.checks import traits
from dagdefs.checks.choices import Cause, Causes, FlowWarning
from dagdefs.checks.diagram import ALWAYS, NEVER, Runs
from dagdefs.checks.survey import Survey
from dagdefs.errors import shorten
from dagdefs.graph import Edge, Vertex
from dagdefs.nodes.contract import Join
from dagdefs.nodes.response import Response

Warnings = Iterator[FlowWarning]


class Findings:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._sets = survey.sets
        self._fates = survey.fates
        self._vertices = survey.graph.vertices
        self._causes = Causes(survey.sets, survey.ways)
        self._unhalted = survey.sets.without(ALWAYS, survey.halts)
        self._faultless = survey.sets.both(self._unhalted, self._causes.no_failure)
        self._responses = [it for it in self._vertices if isinstance(it.node, Response)]

    def checks(self) -> tuple[Callable[[], Warnings], ...]:
        return (
            self._never_runs,
            self._reads_skipped,
            self._ungated_write,
            self._skipped_with_live_input,
            self._no_response,
            self._two_responses,
            self._required_slot_skipped,
            self._unused_result,
        )

    def _never_runs(self) -> Warnings:
        """Only the first such node of a path, since mending it may mend the rest."""
        for vertex in self._vertices:
            if not self._fates[vertex].runs and all(
                self._fates[it.source].runs for it in vertex.inputs
            ):
                cause, reason = self._why_never(vertex)
                message = f"`{vertex.id}` can never run. {cause}, {reason}"
                yield _warning("never_runs", message, cause, vertex)

    def _why_never(self, vertex: Vertex) -> tuple[Cause, str]:
        sets, marks = self._sets, self._survey.marks
        if shut := next((it for it in vertex.inputs if not marks[it].live), None):
            router, port = shut.source.id, shut.port
            cause = self._causes.of(self._fates[shut.source].runs, ALWAYS)
            return cause, f"`{router}` runs, but nothing can send it to `{port}`."
        for live, dead in pairwise([*vertex.inputs, vertex.inputs[0]]):
            if runs := sets.without(marks[live].live, marks[dead].live):
                return self._causes.of(runs, ALWAYS), (
                    f"its input from {_end(live)} is live, but not that from {_end(dead)}, and no "
                    "other choice lets it run. Join its inputs in a `merge`, or remove one."
                )
        reason = "its inputs are live, but no call is made below a merge without a required slot."
        return self._causes.of(marks[vertex.inputs[0]].live, ALWAYS), reason

    def _reads_skipped(self) -> Warnings:
        for vertex in self._vertices:
            told = set()
            for path, source, missed in self._survey.reads.errors(vertex):
                runs = self._sets.both(self._fates[vertex].runs, missed)
                if source not in told and (cause := self._cause(runs)):
                    told.add(source)
                    read = ".".join(map(str, path))
                    message = (
                        f"{cause}, `{vertex.id}` reads `{read}` with no result from "
                        f"`{source.id}`, and fails. Give it a default, with `not_null()` in a "
                        "template or `on_missing` in a predicate."
                    )
                    yield _warning("reads_skipped", message, cause, vertex, source)

    def _ungated_write(self) -> Warnings:
        """Only the first write of a path."""
        sets, marks = self._sets, self._survey.marks
        ungated: dict[Vertex, Runs] = {}
        for vertex in self._vertices:
            fate = self._fates[vertex]
            parts = [sets.both(ungated[it.source], marks[it].live) for it in vertex.inputs]
            parts += [fate.unanswered] if vertex.node.join is Join.ANY else []
            ungated[vertex] = runs = sets.both(fate.runs, sets.union(parts))
            if vertex in self._survey.writes:
                if cause := self._cause(runs):
                    yield self._about_ungated(vertex, cause, ungated)
                ungated[vertex] = NEVER

    def _about_ungated(
        self, write: Vertex, cause: Cause, ungated: dict[Vertex, Runs]
    ) -> FlowWarning:
        holds, marks, merge = self._sets.membership(cause.example), self._survey.marks, write
        while not (merge.node.join is Join.ANY and holds(self._fates[merge].unanswered)):
            merge = next(
                it.source
                for it in merge.inputs
                if holds(ungated[it.source]) and holds(marks[it].live)
            )
        message = (
            f"{cause}, `{write.id}` may still write: a branch into `{merge.id}` is "
            "closed, but another input keeps that merge running. Make it a `router.all` to stop "
            "the write, or lead the other side of the branch into it if this is meant."
        )
        return _warning("ungated_write", message, cause, write, merge)

    def _skipped_with_live_input(self) -> Warnings:
        """A `router.all` says that this is meant."""
        marks = self._survey.marks
        for vertex in self._vertices:
            fate = self._fates[vertex]
            if vertex.node.join is Join.ALL or not (fate.runs and fate.unanswered):
                continue
            failed = self._sets.union(marks[it].failed for it in vertex.inputs)
            runs = self._sets.without(fate.unanswered, self._sets.either(fate.runs, failed))
            if cause := self._cause(runs):
                holds = self._sets.membership(cause.example)
                live = next(it for it in vertex.inputs if it.is_primary and holds(marks[it].live))
                message = (
                    f"{cause}, `{vertex.id}` is skipped although its input from {_end(live)} "
                    "is live. Join its inputs in a `merge` to run it anyway, or in a `router.all` "
                    "if this is meant."
                )
                yield _warning("skipped_with_live_input", message, cause, vertex)

    def _no_response(self) -> Warnings:
        """One for each branch that ends such a run. After a failure, it would fail instead."""
        silent = self._sets.without(
            ALWAYS, self._sets.union(self._fates[it].runs for it in self._responses)
        )
        untold = self._faultless if self._responses else NEVER
        while self._sets.both(silent, untold):
            cause = self._causes.of(silent, self._faultless, untold)
            last = cause.ways[-1:]
            about = [
                self._survey.graph.by_id[way.choice.node_id] for way in last
            ] or self._responses
            message = f"{cause}, no response runs, so the caller gets 204 and no body."
            yield _warning("no_response", message, cause, *about)
            untold = self._sets.without(untold, last[0].runs if last else ALWAYS)

    def _two_responses(self) -> Warnings:
        answered = NEVER
        for vertex in self._responses:
            runs = self._fates[vertex].runs
            if cause := self._cause(self._sets.both(answered, runs)):
                holds = self._sets.membership(cause.example)
                first = next(it for it in self._responses if holds(self._fates[it].runs))
                cause = self._causes.of(
                    self._sets.both(self._fates[first].runs, runs), self._unhalted
                )
                message = (
                    f"{cause}, both `{first.id}` and `{vertex.id}` run, and the caller "
                    f"never sees `{vertex.id}`. Put them on branches that exclude each other."
                )
                yield _warning("two_responses", message, cause, vertex, first)
            answered = self._sets.either(answered, runs)

    def _required_slot_skipped(self) -> Warnings:
        """A filter before a required slot is the way to ask for a partial answer."""
        sets = self._sets
        required = [it for it in self._vertices if it.node.is_required() and self._fates[it].runs]
        if not required:
            return
        dropped = sets.union(it.runs for it in self._survey.ways if it.choice.does == "drops")
        undropped = sets.without(self._faultless, dropped)
        allowed, flagged = self._met_by("allow"), self._met_by("flag")
        for vertex in required:
            excused = sets.without(allowed[vertex], flagged[vertex])
            runs = sets.without(ALWAYS, sets.either(self._fates[vertex].runs, excused))
            if sets.both(runs, undropped):
                cause = self._causes.of(runs, undropped)
                message = (
                    f"{cause}, the required slot `{vertex.id}` is always skipped, so the run "
                    "is partial. Remove `required`, or give its merge `skip_required: allow`."
                )
                yield _warning("required_slot_skipped", message, cause, vertex)

    def _met_by(self, policy: str) -> dict[Vertex, Runs]:
        """Where a slot that is missing at each vertex comes first to a merge with that policy."""
        met: dict[Vertex, Runs] = {}
        on_entry: dict[Vertex, Runs] = {}
        for vertex in reversed(self._vertices):
            on_entry[vertex] = met[vertex] = self._sets.union(
                on_entry[it.target] for it in vertex.outputs
            )
            if (own := vertex.node.on_missing_slots()) != "pass":
                meets = ALWAYS if own == policy else NEVER
                on_entry[vertex] = self._sets.select(
                    self._fates[vertex].succeeds, meets, met[vertex]
                )
        return met

    def _unused_result(self) -> Warnings:
        adapters = self._survey.graph.plan.adapters
        for vertex in self._vertices:
            edges = [it for it in vertex.inputs if it.connection.use_result]
            runs = self._fates[vertex].runs
            used = traits.deps_used(vertex.node, adapters) if edges and runs else None
            for edge in edges if runs else ():
                key, source = edge.source.key, edge.source
                fault = f"`{vertex.id}` has `use_result` from `{source.id}`, but"
                if used is not None and key not in used:
                    message = (
                        f"{fault} neither reads `deps.{key}` nor sends `deps` as its body. "
                        "Use the result, or remove `use_result`."
                    )
                    yield _warning("unused_result", message, None, vertex, source)
                elif not self._sets.both(runs, self._survey.marks[edge].live):
                    cause = self._causes.of(runs, ALWAYS)
                    message = f"{fault} no run has both. {cause}, it runs without that result."
                    yield _warning("unused_result", message, cause, vertex, source)

    def _cause(self, runs: Runs) -> Cause | None:
        """None unless it happens in a run that goes on to its end."""
        return (
            self._causes.of(runs, self._unhalted) if self._sets.both(runs, self._unhalted) else None
        )


def _warning(code: str, message: str, cause: Cause | None, *about: Vertex) -> FlowWarning:
    node_ids = tuple(vertex.id for vertex in about)
    choices = cause.choices if cause else ()
    return FlowWarning(code=code, message=shorten(message), node_ids=node_ids, choices=choices)


def _end(edge: Edge) -> str:
    source = edge.source
    return f"`{source.id}.{edge.port}`" if source.is_router else f"`{source.id}`"
