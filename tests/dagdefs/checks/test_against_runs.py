"""The warnings of small random flows, against every run that the scheduler can make of them."""

from collections import Counter
from random import Random

import pytest

from dagdefs.warnings import warnings_about
from tests.dagdefs.checks.exhaustive import Specimen
from tests.dagdefs.driving import compiled, loaded

SEEDS = range(400)
MOST_RUNS = 64


@pytest.fixture(scope="module")
def specimens():
    small = [it for it in map(Specimen, SEEDS) if it.size <= MOST_RUNS]
    return [(it, warnings_about(compiled(it.with_reads()))) for it in small]


def named(warning):
    return warning.code, None if warning.code == "no_response" else warning.node_ids[0]


def test_every_warning_is_true_and_none_is_missed(specimens):
    for specimen, warnings in specimens:
        assert {*map(named, warnings)} == specimen.deserved(), specimen.seed


def test_the_flows_deserve_each_warning_often(specimens):
    counts = Counter(code for it, _ in specimens for code, _ in it.deserved())
    assert len(counts) == 7
    assert min(counts.values()) >= 10, counts


def test_a_warning_comes_true_in_every_run_that_makes_its_choices(specimens):
    for specimen, warnings in specimens:
        for warning in warnings:
            runs = [it for it in specimen.runs if it.makes(warning.choices)]
            if warning.code == "required_slot_skipped":
                runs = [it for it in runs if not it.has_drop]
            assert runs, (specimen.seed, warning)
            if warning.code != "never_runs":
                assert all(named(warning) in it.faults for it in runs), (specimen.seed, warning)


def test_every_run_without_a_response_has_a_branch_that_is_warned_of(specimens):
    for specimen, warnings in specimens:
        told = [it.choices[-1:] for it in warnings if it.code == "no_response"]
        for run in specimen.runs:
            if ("no_response", None) in run.faults:
                assert any(map(run.makes, told)), specimen.seed


def test_a_read_that_is_warned_of_fails_the_run(specimens):
    for specimen, warnings in specimens:
        for warning in (it for it in warnings if it.code == "reads_skipped"):
            reader = warning.node_ids[0]
            ways = next(it.ways for it in specimen.runs if it.makes(warning.choices))
            run = specimen.run(loaded(specimen.with_reads(only=reader)), ways)
            assert run.status(reader) == "error: context_miss", specimen.seed


def test_nothing_is_missed_in_flows_with_races():
    """Timing decides a race, so these runs are a sample, and cannot show a warning to be false."""
    seen = Counter()
    for seed in SEEDS:
        specimen, random = Specimen(seed, races=True), Random(seed)
        if not specimen.of_type("router.race"):
            continue
        graph = loaded(specimen.with_reads())
        warned = {*map(named, warnings_about(graph.plan))}
        for _ in range(8):
            ways = {name: random.choice(options) for name, options in specimen.options.items()}
            run = specimen.run(graph, ways, random)
            ran = [name for name in graph.by_id if run.status(name) == "ok"]
            assert warned.isdisjoint(("never_runs", name) for name in ran), seed
            errors = [it for it in run.outcomes.values() if it.status == "error"]
            if any(
                not graph.by_id[it.node_id].can_be_caught
                for it in errors
                if it.reason != "context_miss"
            ):
                continue
            faults = {("reads_skipped", it.node_id) for it in errors if it.reason == "context_miss"}
            responses = [name for name in ran if name in specimen.of_type("response")]
            faults |= {("two_responses", name) for name in responses[1:]}
            if not (responses or "fails" in ways.values() or errors):
                faults.add(("no_response", None))
            assert faults <= warned, seed
            seen.update(code for code, _ in faults)
    assert len(seen) == 3
