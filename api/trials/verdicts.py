"""Says of one archived run whether a draft would have done the same."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from api.trials import secrecy
from api.trials.differences import are_same, differences
from api.trials.edits import Edits
from api.trials.names import for_every_item
from api.trials.playback import Calibration, Lags, Playback, doubt_at
from api.trials.recording import NOT_RECORDED, Recording
from api.trials.shortcut import first_to_turn
from api.trials.simulation import Simulation
from api.trials.ways import recorded_way, way_taken
from api.trials.world import Unknown
from dagdefs.errors import FlowError
from dagdefs.evidence import Evidence
from dagdefs.graph import Graph
from dagdefs.nodes.wait import WaitSignal
from dagdefs.outcomes import Outcome
from dagdefs.record import RunRecord
from dagdefs.registry import REGISTRY
from dagdefs.trace import Ending, NodeStatus, RunStatus
from dagdefs.values import Json

ChangeKind = Literal["input", "branch", "ending", "answer", "call"]


class Change(NamedTuple):
    """The first that was found. It holds none of the run's data."""

    kind: ChangeKind
    message: str
    node: str | None = None

    def is_turn_at(self, node: str | None) -> bool:
        return self.kind == "branch" and self.node == node


@dataclass(frozen=True, slots=True)
class Verdict:
    change: Change | None = None
    doubt: Unknown | None = None
    """With a `change`, that much is certain, and what follows it is not."""
    detail: str | None = None
    """It quotes the run's data."""


SAME = Verdict()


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
            turning = None
            if edits.only_predicates and shown is None:
                changed = [self._draft.by_id[name] for name in edits.predicates]
                if (turning := first_to_turn(run.record, changed)) is None:
                    return SAME
            verdict = _Trial(run, self._draft, edits).verdict(shown, turning)
        except Unknown as doubt:
            return Verdict(doubt=doubt)
        return verdict if run.shown_evidence is None else Verdict(verdict.change, verdict.doubt)

    def _edits_of(self, record: RunRecord) -> Edits:
        if (key := record.plan.packed) not in self._edits:
            try:
                before = REGISTRY.load(record.plan)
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
        if refusal := self._refusal():
            return refusal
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

    def _refusal(self) -> Verdict | None:
        try:
            if self._edits.input_schema:
                self._edits.input_schema.check(self._record.request.body)
        except FlowError as error:
            change = Change("input", "`input_schema` refuses the request")
            return Verdict(change, detail=error.message)
        return None

    @cached_property
    def _is_reproduced(self) -> bool:
        world = Calibration(self._recording, self._lags)
        run, doubt = self._play(self._edits.before, world)
        for signal, _, at, _ in _waits(run) if self._came_by else ():
            self._came_by[signal] = min(self._came_by.get(signal, 0), at)
        return doubt is None and self._compare(run, world) is SAME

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
        if shown is not None:
            secrecy.check_findings(self._edits, run, shown)
        self._check_headers(run)
        self._check_early_signals(run)
        _check_messages(run)
        return Verdict(self._turn(run), doubt) if doubt else self._compare(run, world), run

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

    def _compare(self, run: Simulation, world: Playback) -> Verdict:
        before, after = self._record.ending, run.root.ending
        assert before
        assert after
        turn = self._turn(run)
        ended = _ending_change(before, after)
        if turn and not ended.change:
            return Verdict(turn._replace(message=f"{turn.message}, with the same answer"))
        if ended.change:
            follows = ended.change.message if turn else None
            return Verdict(turn or ended.change, detail=ended.detail or follows)
        if tape := world.unplayed():
            name = for_every_item(tape.name)
            return Verdict(Change("call", f"`{name}` no longer calls {tape.call.adapter}", name))
        return SAME

    def _turn(self, run: Simulation) -> Change | None:
        """The first node that ran both times, and went another way."""
        for name, (within, outcome) in run.settled.items():
            if (way := way_taken(within.graph, outcome)) and name in self._recording.nodes:
                was = recorded_way(*self._recording.nodes[name])
                if was and was != way:
                    name = for_every_item(name)
                    return Change("branch", f"`{name}` takes {way}, not {was}", name)
        return None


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


def _ending_change(before: Ending, after: Ending) -> Verdict:
    if (was := _told(before)) != (now := _told(after)):
        node_id = error.node_id if (error := after.error or before.error) else None
        return Verdict(Change("ending", f"the run ends {now}, not {was}", node_id))
    old, new = _answer(before), _answer(after)
    if are_same(old, new) or (after.error and NOT_RECORDED in after.error.message):
        return SAME
    detail = next(differences(old, new, "answer")).told()
    return Verdict(Change("answer", "the answer differs"), detail=detail)


def _told(ending: Ending) -> str:
    if error := ending.error:
        return f"{ending.status} with {error.code}" + (
            f" at `{error.node_id}`" if error.node_id else ""
        )
    lacking = f" without {', '.join(ending.skipped_slots)}" if ending.skipped_slots else ""
    return f"{ending.status} with {ending.answer.status if ending.answer else 204}{lacking}"


def _answer(ending: Ending) -> Json:
    if ending.error:
        return {"message": ending.error.message}
    return ending.answer and {"body": ending.answer.body, "headers": ending.answer.headers}
