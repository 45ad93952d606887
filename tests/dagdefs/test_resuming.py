"""Runs are driven in memory, and recorded by the same code that reads a history."""

from collections import Counter
from datetime import UTC, datetime
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from dagdefs.calls import Call, Delivery
from dagdefs.errors import CannotResume
from dagdefs.outcomes import Outcome
from dagdefs.resuming import Settlement, resumption_of
from dagdefs.resumption import Resumption
from dagdefs.scheduler import Scheduler
from dagdefs.trace import Ending, Request, RunStatus
from tests.dagdefs.driving import Run, fails, gives, loaded
from tests.dagdefs.graphs import scenarios
from tests.flows import decision, flow, node, other, post, predicate, transform
from workflows.facts import RunFacts
from workflows.messages import JournalPage, RunInput, activity_id

DENIED = fails("http_401", delivery=Delivery.REFUSED)
LOST = fails("timeout", delivery=Delivery.UNKNOWN)
SEND = Settlement(outcome="did_not_happen", reason="The bank has no such charge.")
PAID = Settlement(outcome="happened", reason="The bank lists it.", result={"id": "ch_1"})
ORDER = flow("req -> charge -> ship -> res", charge=post(), ship=post())
RACE = node("router.race")
TRY = node("router.try")


class Resumable(Run):
    def __init__(self, graph, request, scripts, resumption=None):
        request_id = f"{resumption.resumed_from}+" if resumption else "run"
        super().__init__(graph, request, scripts)
        self.scheduler = Scheduler(graph, request_id, request, resumption)
        self.input = RunInput(
            request_id=request_id, inline_bytes=0, version=1, request=request, resumption=resumption
        )
        self.reused = resumption.reused if resumption else {}
        self.replies = []

    def _expect(self, node_id, step):
        super()._expect(node_id, step)
        if isinstance(call := self.log[-1][1], Call):
            self.replies.append((call, self.now + step.ms, step.reply))

    def record(self):
        """One that has not ended is recorded as terminated."""
        facts = RunFacts(self.input, self.graph.plan, datetime.now(UTC))
        told = [it for it in self.log if isinstance(it[1], Outcome)]
        outcomes = [(at, it) for at, it in told if it.node_id not in self.reused]
        facts.add_page(JournalPage(request_id="", inline_bytes=0, outcomes=outcomes))
        for number, (call, due, reply) in enumerate(self.replies, 2):
            facts.calls[attempt := activity_id(call.node_id, number)] = call
            has_come = due <= self.now and call.node_id in self.outcomes.keys() - self._dropped
            facts.attempt(attempt, facts.latest).reply = reply if has_come else None
        facts.signals = list(self.scheduler.ledger.signals.values())
        facts.ending = self.scheduler.ending() or Ending(status=RunStatus.TERMINATED)
        return facts.record("execution")

    def resuming(self, to=None, settled=None, **scripts):
        graph = loaded(to) if to else self.graph
        sent = resumption_of(self.record(), graph.plan, settled or {})
        resumption = Resumption.model_validate_json(sent.model_dump_json(exclude_defaults=True))
        return Resumable(graph, self.input.request, scripts, resumption)

    def resumed(self, to=None, settled=None, **scripts):
        return self.resuming(to, settled, **scripts).finish()

    def refusal(self, to=None, settled=None):
        with pytest.raises(CannotResume) as refused:
            self.resuming(to, settled)
        return refused.value.code, refused.value.node_id


def begun(definition, body=None, **scripts):
    return Resumable(loaded(definition), Request(body=body), scripts)


def ended(definition, body=None, **scripts):
    return begun(definition, body, **scripts).finish()


def test_a_chain_of_resumes_sends_only_the_failed_call_and_always_with_its_first_key():
    first = ended(ORDER, ship=DENIED)
    second = first.resumed(ship=DENIED)
    third = second.resumed()
    assert (second.called, third.called, third.body) == ({"ship"}, {"ship"}, "ship")
    assert first.calls("ship") == second.calls("ship") == third.calls("ship")


def test_a_resume_that_is_terminated_before_it_begins_loses_nothing():
    assert ended(ORDER, ship=DENIED).resuming().resumed().called == {"ship"}


def test_decisions_filters_delays_and_fallbacks_are_reused():
    definition = flow(
        "req -> crm -> wait -> d",
        "d.yes -> m -> ship -> res",
        "d.no -> offer -> m",
        "req -> only -> gift -> m",
        crm={"fallback": [{"value": "stand-in"}]},
        wait=node("util.delay", ms=5000),
        d=decision("tier", "eq", "gold"),
        only=node("router.filter", **predicate("gift", "present")),
        ship=post(args={"body": "{{ input }}"}),
    )
    first = ended(definition, {"tier": "gold"}, crm=DENIED, ship=DENIED)
    second = first.resumed()
    assert (second.called, second.call_times("ship")) == ({"ship"}, [0])
    assert second.calls("ship")[0].args["body"] == {"d": "stand-in"}
    assert (second.status("crm"), second.status("gift")) == (
        "fallback: http_401",
        "skipped: filtered",
    )
    assert second.outcomes["d"] == first.outcomes["d"]


@pytest.mark.parametrize("loser", [gives("slow", 50), DENIED])
@pytest.mark.parametrize("kind", [post(), {}])
def test_a_race_keeps_its_winner_and_restarts_no_loser(loser, kind):
    definition = flow(
        "req -> slow -> race -> ship -> res",
        "req -> a -> quick -> race",
        slow=kind,
        race=RACE,
        ship=post(args={"body": "{{ input }}"}),
    )
    second = ended(definition, slow=loser, ship=DENIED).resumed()
    assert (second.called, second.calls("ship")[0].args["body"]) == ({"ship"}, "quick")


CAUGHT = flow(
    "req -> charge -> t",
    "t.ok -> ship -> res",
    "t.error -> release -> notify -> res2",
    t=TRY,
    charge=post(),
    release=post(),
)


def test_a_caught_error_is_run_again_while_nothing_below_it_has_acted():
    second = ended(CAUGHT, charge=DENIED, release=DENIED).resumed()
    assert (second.called, second.outcomes["t"].port) == ({"charge", "ship"}, "ok")


@pytest.mark.parametrize("error", [DENIED, LOST])
@pytest.mark.parametrize("below", [{"notify": DENIED}, {"release": fails("http_500")}])
def test_both_sides_of_a_try_never_act(error, below):
    second = ended(CAUGHT, charge=error, **below).resumed(**dict.fromkeys(below, DENIED))
    third = second.resumed()
    assert not {"charge", "ship"} & (second.called | third.called)
    assert third.outcomes["charge"].status == "error"
    assert third.ending.status == "ok"


@pytest.mark.parametrize("answer", [LOST, fails("invalid_response"), fails("too_large")])
def test_a_call_that_may_have_acted_waits_to_be_settled(answer):
    first = ended(ORDER, charge=answer)
    assert first.refusal() == ("needs_settling", "charge")
    assert first.resumed(settled={"charge": SEND}).calls("charge") == first.calls("charge")
    paid = first.resumed(settled={"charge": PAID})
    assert (paid.called, paid.outcomes["charge"].output) == ({"ship"}, {"id": "ch_1"})


def test_a_write_in_flight_at_a_termination_needs_settling_but_a_read_does_not():
    assert begun(ORDER).until(0).refusal() == ("needs_settling", "charge")
    assert begun(flow("req -> a -> res")).until(0).resumed().called == {"a"}


def test_an_attempt_that_the_journal_does_not_describe_is_taken_for_a_write():
    run = begun(ORDER)
    facts = RunFacts(run.input, run.graph.plan, datetime.now(UTC))
    facts.attempt("charge", facts.latest)
    facts.ending = Ending(status=RunStatus.TERMINATED)
    with pytest.raises(CannotResume, match="`charge` may or may not have acted"):
        resumption_of(facts.record("execution"), run.graph.plan, {})


def test_a_plain_500_is_sent_again_unless_it_was_a_fallbacks():
    assert ended(ORDER, ship=fails("http_500")).resumed().called == {"ship"}
    definition = flow("req -> a -> res", a={"fallback": [other("/b", method="POST")]})
    assert ended(definition, a=[DENIED, fails("http_500")]).refusal() == ("needs_settling", "a")
    assert ended(definition, a=DENIED).resumed().status("a") == "ok"


@pytest.mark.parametrize("charge", [post(), post(idempotent=True)])
def test_renaming_a_call_that_may_have_acted_does_not_settle_it(charge):
    first = ended(flow("req -> charge -> res", charge=charge), charge=LOST)
    renamed = flow("req -> pay -> res", pay=charge)
    assert first.refusal(renamed) == ("needs_settling", "charge")
    assert first.refusal(renamed, {"charge": PAID}) == ("incompatible_version", "charge")
    assert first.resumed(renamed, {"charge": SEND}).called == {"pay"}


@pytest.mark.parametrize("name", ["charge", "ship", "nowhere"])
def test_only_a_call_in_doubt_can_be_settled(name):
    assert ended(ORDER, ship=DENIED).refusal(settled={name: SEND}) == ("nothing_to_settle", name)


@pytest.mark.parametrize(
    "fields",
    [
        {"outcome": "happened", "reason": "r"},
        {"outcome": "happened", "reason": "r", "result": float("nan")},
        {"outcome": "did_not_happen", "reason": " "},
        {"outcome": "did_not_happen", "reason": "r", "result": 1},
    ],
)
def test_a_settlement_that_is_incomplete_or_contradicts_itself_is_refused(fields):
    with pytest.raises(ValidationError):
        Settlement(**fields)


def test_a_mended_version_may_change_all_that_has_not_finished():
    mended = flow(
        "req -> charge -> label -> ship -> res",
        charge=post(label="Take the money", position={"x": 1, "y": 2}),
        label=transform("{{ input }}!"),
        ship=post(args={"path": "/v2/ship", "body": "{{ input }}"}),
    )
    [call] = ended(ORDER, ship=DENIED).resumed(mended).calls("ship")
    assert (call.args["path"], call.args["body"]) == ("/v2/ship", "charge!")


@pytest.mark.parametrize(
    ("mended", "culprit"),
    [
        (flow("req -> charge -> ship -> res", charge=post(timeout_ms=5)), "charge"),
        (flow("req -> check -> charge -> ship -> res", charge=post()), "charge"),
        (flow("req -> ship -> res"), "charge"),
        (
            flow("req -> charge -> ship", charge=post(), ship=transform("{{ request.headers.a }}")),
            None,
        ),
    ],
)
def test_a_version_that_changes_the_past_is_refused(mended, culprit):
    assert ended(ORDER, ship=DENIED).refusal(mended) == ("incompatible_version", culprit)


def test_a_version_may_relabel_the_branches_of_a_decision_that_is_behind_the_run():
    def labelled(**labels):
        return flow("req -> d.yes -> ship", d=decision("n", "eq", 1, **labels))

    assert ended(labelled(), {"n": 1}, ship=DENIED).resumed(labelled(yes_label="One")).calls("ship")


def test_a_version_may_not_revive_a_skipped_input_of_a_finished_node():
    def gated(port):
        paths = ("req -> d", f"d.{port} -> extra -> m", "req -> m -> ship")
        return flow(*paths, d=decision("n", "eq", 1))

    assert ended(gated("no"), {"n": 1}, ship=DENIED).refusal(gated("yes"))[1] == "extra"


def test_a_version_may_not_unmask_what_the_run_masks():
    first = ended(ORDER | {"sensitive": ["nodes.charge"]}, ship=DENIED)
    assert first.refusal(ORDER) == ("incompatible_version", None)


def test_what_was_approved_does_not_change_in_a_resume():
    definition = flow(
        "req -> quote -> t.ok -> m -> w.approved -> charge",
        "t.error -> usual -> m",
        t=TRY,
        usual=transform(10),
        w=node("wait.signal", approval=True, message="Pay {{ input }}?"),
        charge=post(args={"body": "{{ nodes.m }}"}),
    )
    first = begun(definition, quote=DENIED, charge=DENIED).until(50).signal("w", {"approved": True})
    second = first.finish().resumed(quote=gives(9_000))
    assert second.calls("charge")[0].args["body"] == {"usual": 10}


def test_a_version_may_not_take_a_kept_event_for_an_approval():
    def waiting(**fields):
        return flow("req -> a -> w", w=node("wait.signal", **fields))

    first = begun(waiting(), a=DENIED).until(0).signal("w", {"approved": True}).finish()
    assert first.refusal(waiting(approval=True)) == ("incompatible_version", None)
    assert first.resumed(waiting(timeout_ms=5)).outcomes["w"].port == "out"


def test_a_run_that_succeeded_is_not_resumed():
    assert ended(ORDER).refusal() == ("run_succeeded", None)


@settings(max_examples=400)
@given(scenarios(races=True), st.sampled_from(["layers", "ready"]), st.integers(0, 2**32))
def test_however_often_a_run_is_cut_short_no_call_succeeds_twice(scenario, dispatch, seed):
    """Nor does a router change its mind once a call below it has succeeded."""
    random = Random(seed)
    graph = scenario.start(dispatch, random).graph

    def scripts():
        times = {name: random.randint(1, 9) for name in scenario.nodes}
        refusals = {name: fails("http_401", ms, Delivery.REFUSED) for name, ms in times.items()}
        return {it: refusals[it] if random.random() < 0.2 else gives(it, times[it]) for it in times}

    run, successes = Resumable(graph, Request(body=scenario.ways), scripts()), Counter()
    for _ in range(4):
        if random.random() < 0.5:
            run.until(random.randint(0, 15)).scheduler.stop(RunStatus.CANCELLED)
        run.finish()
        successes.update(name for name in run.called if run.status(name) == "ok")
        assert max(successes.values(), default=1) == 1
        assert all(run.status(name) == "ok" for name in successes)
        assert all(run.outcomes[name].port == it.port for name, it in run.reused.items())
        assert all(run.outcomes[name].status == it.status for name, it in run.reused.items())
        if run.ending.status in ("ok", "partial"):
            break
        run = run.resuming(**scripts())
