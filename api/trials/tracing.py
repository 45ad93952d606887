"""Makes a simulated run's record, with the reader that makes a real run's."""

from collections import Counter
from datetime import datetime, timedelta

from api.trials.simulation import Simulation
from dagdefs.outcomes import Outcome, Undoing
from dagdefs.record import RunRecord
from dagdefs.trace import Request
from workflows.facts import RunFacts
from workflows.messages import JournalPage, RunInput, activity_id


def record_of(
    simulation: Simulation, request_id: str, request: Request, started_at: datetime
) -> RunRecord:
    """It is open if the simulation did not reach its end."""
    run, started_at = simulation.root, started_at.replace(microsecond=0)

    def moment(ms: int) -> datetime:
        return started_at + timedelta(milliseconds=ms)

    counts: Counter[str] = Counter()
    attempts = {}
    for sent in run.sent:
        counts[node_id := sent.call.node_id] += 1
        attempts[activity_id(node_id, counts[node_id])] = sent
    epoch_ms = int(started_at.timestamp()) * 1000
    page = JournalPage(
        request_id=request_id,
        inline_bytes=0,
        outcomes=[(epoch_ms + at, it) for at, it in run.journal if isinstance(it, Outcome)],
        undoings=[it for _, it in run.journal if isinstance(it, Undoing)],
        calls={name: sent.call for name, sent in attempts.items()},
        business_key=run.scheduler.ledger.business_key(),
    )
    given = RunInput(request_id=request_id, inline_bytes=0, version=0, request=request)
    facts = RunFacts(given, run.graph.plan, started_at)
    facts.add_page(page)
    for name, sent in attempts.items():
        attempt = facts.attempt(name, None)
        attempt.started_at, attempt.reply = moment(sent.at), sent.reply
        attempt.ended_at = None if sent.ended_at is None else moment(sent.ended_at)
    facts.signals += run.scheduler.ledger.signals.values()
    facts.latest, facts.ending = moment(simulation.now), run.ending
    return facts.record(request_id)
