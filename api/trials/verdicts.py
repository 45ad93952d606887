"""Says of one archived run whether a draft would have done the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from api.trials import contract, secrecy
from api.trials.changes import SAME, Change, Verdict, compare, first_turn, held_to
from api.trials.edits import Edits
from api.trials.playback import Calibration, Lags, Playback, doubt_at
from api.trials.recording import NOT_RECORDED, Recording
from api.trials.shortcut import first_to_turn
from api.trials.simulation import Simulation
from api.trials.world import Unknown
from dagdefs.evidence import Evidence
from dagdefs.graph import Graph
from dagdefs.nodes.wait import WaitSignal
from dagdefs.outcomes import Outcome
from dagdefs.plan_cache import graph_of
from dagdefs.record import RunRecord
from dagdefs.trace import NodeStatus, RunStatus


@dataclass(frozen=True)
class PastRun:
    record: RunRecord
    """Unmasked, as are its sub-runs."""
    sub_runs: Mapping[str, RunRecord]
    shown_evidence: dict[str, Evidence] | None = None
    """As its trace shows it. Set only if anything in it or its sub-runs is masked."""


class Judge:
    def __init__(self, draft: Graph, may_use_sensitive: bool) -> None:
        self._draft = draft
        self._may_use_sensitive = may_use_sensitive
        self._edits: dict[bytes, Edits] = {}

    def verdict(self, run: PastRun) -> Verdict:
        try:
            _check_replayable(run)
            edits = self._edits_of(run.record)
            shown = None if self._may_use_sensitive else run.shown_evidence
            verdict = self._find(run, edits, shown)
        except Unknown as doubt:
            return Verdict(doubt=doubt)
        return verdict if run.shown_evidence is None else Verdict(verdict.change, verdict.doubt)

    def _find(self, run: PastRun, edits: Edits, shown: dict[str, Evidence] | None) -> Verdict:
        turning = None
        if edits.only_predicates and shown is None:
            changed = [self._draft.by_id[name] for name in edits.predicates]
            if (turning := first_to_turn(run.record, changed)) is None:
                return held_to(edits.output_schema, run.record.ending, SAME)
        return _Trial(run, self._draft, edits).verdict(shown, turning)

    def _edits_of(self, record: RunRecord) -> Edits:
        if (key := record.plan.packed) not in self._edits:
            try:
                before = graph_of(key)
            except (KeyError, ValueError):
                message = "the run used a plugin that this server lacks, or that has changed"
                raise Unknown("not_reproduced", message) from None
            self._edits[key] = Edits(before, self._draft)
        return self._edits[key]


def _check_replayable(run: PastRun) -> None:
    record = run.record
    if record.is_erased or any(it.is_erased for it in run.sub_runs.values()):
        raise Unknown("erased", "the run's data has been erased")
    if record.trace.status in (RunStatus.CANCELLED, RunStatus.TERMINATED):
        raise Unknown("stopped", f"the run was {record.trace.status}")


class _Trial:
    def __init__(self, run: PastRun, draft: Graph, edits: Edits) -> None:
        self._record = run.record
        self._draft = draft
        self._edits = edits
        self._recording = Recording(run.record, run.sub_runs)
        self._lags = Lags()
        self._came_by = self._recording.came_by

    def verdict(self, shown: dict[str, Evidence] | None, turning: str | None) -> Verdict:
        """`turning` is a node that goes another way on the very data that it had."""
        if shown is not None:
            secrecy.check_edits(self._edits)
        if refusal := contract.refusal(self._edits.input_schema, self._record.request):
            return Verdict(Change("input", "`input_schema` refuses the request"), detail=refusal)
        verdict = self._try_without_lags(shown)
        if verdict and verdict.change and verdict.change.is_turn_at(turning):
            return verdict
        if verdict is None and self._is_reproduced:
            verdict, _ = self._try_draft(shown)
        # A difference is the draft's doing only if the run's own plan shows none.
        if verdict is None or (verdict is not SAME and not self._is_reproduced):
            message = (
                "the run's own version does not repeat it, as when timing decided a close race"
            )
            raise Unknown("not_reproduced", message)
        return verdict

    @cached_property
    def _is_reproduced(self) -> bool:
        world = Calibration(self._recording, self._lags)
        run, doubt = self._play(self._edits.before, world)
        for signal, _, at, _ in _waits(run) if self._came_by else ():
            self._came_by[signal] = min(self._came_by.get(signal, 0), at)
        return doubt is None and compare(run, self._recording, world.unplayed()) is SAME

    def _try_without_lags(self, shown: dict[str, Evidence] | None) -> Verdict | None:
        """None if they could matter. To learn them takes a simulation more."""
        trace, timeout_ms = self._record.trace, self._draft.plan.definition.timeout_ms
        if self._edits.depends_on_time or trace.status is not RunStatus.OK:
            return None
        verdict, run = self._try_draft(shown)
        slowest_ms = run.now + len(run.sent) * (trace.total_ms + 1)  # No lag outlasts its run.
        return verdict if timeout_ms is None or slowest_ms < timeout_ms else None

    def _try_draft(self, shown: dict[str, Evidence] | None) -> tuple[Verdict, Simulation]:
        world = Playback(self._recording, self._edits.is_unchanged, self._lags)
        run, doubt = self._play(self._draft, world)
        if shown is not None and (
            turn := secrecy.turn_in(run, self._recording, self._edits, shown)
        ):
            return Verdict(turn), run
        self._check_headers(run)
        self._check_early_signals(run)
        _check_messages(run)
        if doubt:
            return Verdict(first_turn(run, self._recording), doubt), run
        verdict = compare(run, self._recording, world.unplayed())
        schema = self._edits.output_schema if shown is None else None
        return held_to(schema, run.root.ending, verdict), run

    def _play(self, graph: Graph, world: Playback) -> tuple[Simulation, Unknown | None]:
        trace = self._record.trace
        request_id = trace.first_request_id or trace.request_id
        run = Simulation(graph, request_id, self._record.request, world)
        return run, run.run()

    def _check_headers(self, run: Simulation) -> None:
        for _, outcome in run.root.journal if self._edits.unkept_headers else ():
            name = self._edits.unkept_headers.get(outcome.node_id)
            if name and isinstance(outcome, Outcome) and outcome.inputs is not None:
                message = (
                    f"`{outcome.node_id}` reads the header `{name}`, which the run did not keep"
                )
                raise Unknown("header_not_kept", message, outcome.node_id)

    def _check_early_signals(self, run: Simulation) -> None:
        """Each is played at the start, which will do unless its wait could have ended before it."""
        for signal, name, at, timeout_ms in _waits(run) if self._came_by else ():
            if at + timeout_ms < self._came_by.get(signal, 0):
                raise doubt_at(name, "unrecorded_signal", "may end before its signal came")


def _waits(run: Simulation) -> Iterator[tuple[str, str, int, int]]:
    """Of each that began: its signal, its name, its start and its timeout."""
    for within in run.runs:
        for at, event in within.journal:
            if isinstance(event, Outcome) and event.inputs is not None:
                node, place = within.graph.by_id[event.node_id].node, within.place
                if isinstance(node, WaitSignal):
                    yield place.prefix + node.key(), place.name(node.id), at, node.timeout_ms


def _check_messages(run: Simulation) -> None:
    """Once it is caught, a message is data like any other."""
    for name, (within, outcome) in run.settled.items():
        if outcome.status is NodeStatus.ERROR and NOT_RECORDED in (outcome.message or ""):
            batch = within.graph.plan.batch
            if within.graph.by_id[outcome.node_id].can_be_caught or (batch and batch.tolerate):
                raise doubt_at(name, "unrecorded_result", "fails in words that were not recorded")
