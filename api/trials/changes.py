"""How a simulated run differs from the recorded one."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from api.trials import contract
from api.trials.differences import are_same, differences
from api.trials.names import for_every_item
from api.trials.recording import NOT_RECORDED, Recording, Tape
from api.trials.simulation import Simulation
from api.trials.ways import recorded_way, way_taken
from api.trials.world import Unknown
from dagdefs.trace import Ending
from dagdefs.value_schema import ValueSchema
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


def compare(run: Simulation, recording: Recording, unplayed: Tape | None) -> Verdict:
    """Of one that has ended."""
    before, after = recording.record.ending, run.root.ending
    assert before
    assert after
    turn, ended = first_turn(run, recording), _ending_change(before, after)
    if turn and ended.change:
        return Verdict(turn, detail=ended.detail or ended.change.message)
    if turn:
        return Verdict(turn._replace(message=f"{turn.message}, with the same answer"))
    if unplayed and not ended.change:
        name = for_every_item(unplayed.name)
        return Verdict(Change("call", f"`{name}` no longer calls {unplayed.call.adapter}", name))
    return ended


def first_turn(run: Simulation, recording: Recording) -> Change | None:
    for name, (within, outcome) in run.settled.items():
        if (way := way_taken(within.graph, outcome)) and (turn := turn_at(name, way, recording)):
            return turn
    return None


def turn_at(name: str, way: str | None, recording: Recording) -> Change | None:
    """If the node ran both times, and went another way."""
    was = recorded_way(*recording.nodes[name]) if name in recording.nodes else None
    if not (way and was) or way == was:
        return None
    name = for_every_item(name)
    return Change("branch", f"`{name}` takes {way}, not {was}", name)


def held_to(output_schema: ValueSchema | None, ending: Ending | None, verdict: Verdict) -> Verdict:
    """A broken promise is told before any change but another branch, which may be its cause."""
    if not (ending and (breach := contract.breach(output_schema, ending))):
        return verdict
    change = Change("answer", "the answer breaks `output_schema`")
    if (turn := verdict.change) and turn.kind == "branch":
        change = turn._replace(message=f"{turn.message}, and {change.message}")
    return Verdict(change, detail=breach)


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
