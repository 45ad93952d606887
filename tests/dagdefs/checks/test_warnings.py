"""What each warning says, and the flows that look alike but deserve none."""

from pathlib import Path
from typing import ClassVar

import pytest

from benchmarks import branching, flows
from dagdefs.nodes.contract import Node, PortType
from dagdefs.registry import Registry
from dagdefs.warnings import MOST_OF_A_KIND, warnings_about
from tests.dagdefs.driving import BUILT_IN, as_file, compiled, drive, gives
from tests.flows import decision, flow, node, post, predicate, transform
from tracewalk.definitions import load_adapters, profiles

EXAMPLES = Path(__file__).parents[3] / "examples"
GOLD = decision("tier", "eq", "gold")
OPTIONAL = ("req -> d.yes -> perks -> m", "req -> m")
TRY, RACE, ALL = node("router.try"), node("router.race"), node("router.all")
FILTER = node("router.filter", **predicate("country", "present"))


def found(*paths, registry=BUILT_IN, **nodes):
    usual = {"d": GOLD} if any("d." in path for path in paths) else {}
    return warnings_about(compiled(flow(*paths, **usual | nodes), registry), registry=registry)


def told(*paths, **nodes):
    """Such as `two_responses res2 res: d takes yes`."""
    return [
        f"{it.code} {' '.join(it.node_ids)}: {', '.join(map(str, it.choices))}".replace("`", "")
        for it in found(*paths, **nodes)
    ]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("flows/*.yaml")), ids=lambda it: it.stem)
def test_an_example_has_no_warning(path):
    adapters = profiles(load_adapters(EXAMPLES / "adapters.yaml"))
    assert warnings_about(BUILT_IN.compile(path.read_bytes(), adapters)) == []


def test_an_optional_read_that_ends_in_a_merge_has_no_warning():
    assert warnings_about(compiled(flows.gateway())) == []


def test_a_warning_has_its_choices_in_words_and_as_data_and_the_line_of_its_node():
    definition = flow(*OPTIONAL, "m -> res", d=GOLD, res={"body": "{{ nodes.perks.points }}"})
    source = as_file(definition)
    [warning] = warnings_about(compiled(definition), source)
    assert warning.message.startswith(
        "When `d` takes `no`, `res` reads `nodes.perks.points` with no result from `perks`"
    )
    assert warning.model_dump()["choices"] == ({"node_id": "d", "does": "takes", "port": "no"},)
    assert b'"id": "res"' in source.splitlines()[warning.line]


def test_only_the_first_node_that_can_never_run_is_named():
    paths = "req -> res", "req -> d.yes -> a -> both -> c", "d.no -> b -> both"
    assert told(*paths, both=ALL) == ["never_runs both: d takes yes"]
    assert "from `a` is live, but not that from `b`" in found(*paths, both=ALL)[0].message


def test_an_error_port_needs_something_that_can_fail():
    paths = "req -> a -> t.ok -> res", "t.error -> res2"
    assert told(*paths, t=TRY) == []
    assert told(*paths, t=TRY, a=transform("{{ input.id }}")) == []
    assert told(*paths, t=TRY, a=transform(1)) == ["never_runs res2: "]


def test_decisions_that_ask_the_same_of_the_request_go_the_same_way():
    paths = (*OPTIONAL, "m -> again.yes -> res", "again.no -> res2")
    reading = {"body": "{{ nodes.perks }}"}
    assert told(*paths, again=GOLD, res=reading) == []
    assert told(*paths, again=decision("age", "eq", 1), res=reading) == [
        "reads_skipped res perks: d takes no, again takes yes"
    ]
    of_input = decision("tier", "eq", "gold", data_source="input")
    assert len(told(*paths, d=of_input, again=of_input, res=reading)) == 1


@pytest.mark.parametrize(
    ("template", "fails"),
    [
        ("{{ nodes.perks }}", True),
        ("You have {{ nodes.m.perks.points }}", True),
        ("{{ input.perks }}", True),
        ("{{ add(nodes.perks.points, `1`) }}", True),
        ("{{ [length(nodes.perks.all[*].id)] }}", True),
        ("{{ add(not_null(nodes.perks.points, `0`), `1`) }}", False),
        ("{{ nodes.perks.points || `0` }}", False),
        ("{{ nodes.perks && add(nodes.perks.points, `1`) }}", False),
        ("{{ to_string(nodes.perks) }}", False),
        ("{{ input.req }}", False),
    ],
)
def test_a_template_is_warned_of_if_it_fails_without_the_result(template, fails):
    paths, res = (*OPTIONAL, "m -> res"), {"body": template}
    assert told(*paths, res=res) == ["reads_skipped res perks: d takes no"] * fails
    assert (drive(flow(*paths, d=GOLD, res=res), {}).ending.status == "failed") == fails


def test_deps_may_lack_a_dependency_that_was_skipped():
    paths = "req -> d.yes -> a ~use_result,run_anyway~> b -> res"
    assert told(paths, b={"args": {"path": "/{{ deps.a }}"}}) == ["reads_skipped b a: d takes no"]


@pytest.mark.parametrize(
    "has_perks",
    [
        decision("", "present", data_source="slot_result:perks"),
        decision("perks.points", "eq", 5, data_source="input"),
        decision("points", "gt", 5, data_source="slot_result:perks", on_missing="no"),
        node(
            "decision",
            data_source="slot_result:perks",
            all=[{"not": predicate("points", "absent")}, predicate("points", "gt", 5)],
        ),
    ],
)
def test_a_decision_that_cannot_hold_without_a_result_guards_a_read_of_it(has_perks):
    paths = (*OPTIONAL, "m -> has.yes -> res", "has.no -> res2")
    reading = {"body": "{{ nodes.perks }}"}
    assert told(*paths, has=has_perks, res=reading) == []
    assert told(*paths, has=has_perks, res2=reading) == ["reads_skipped res2 perks: d takes no"]


def test_a_guard_or_a_switch_guards_a_read_too():
    subject = {"data_source": "slot_result:perks", "field_path": "level"}
    reading = {"body": "{{ nodes.perks }}"}
    guard = node("util.guard", operator="present", **subject)
    assert told(*OPTIONAL, "m -> g -> res", g=guard, res=reading) == []
    switch = node("router.switch", cases=[{"port": "top", "operator": "eq", "value": 3}], **subject)
    assert told(*OPTIONAL, "m -> s.top -> res", "s.default -> res2", s=switch, res=reading) == []


def test_ordering_a_result_that_was_skipped_is_warned_of():
    many = decision("points", "gt", 5, data_source="slot_result:perks")
    assert told(*OPTIONAL, "m -> many.yes -> res", "many.no -> res", many=many) == [
        "reads_skipped many perks: d takes no"
    ]


def test_a_read_after_a_try_may_find_the_node_failed():
    paths = "req -> a -> t.ok -> res", "t.error -> res2"
    reading = {"body": "{{ nodes.a }}"}
    assert told(*paths, t=TRY, res=reading, res2=reading) == ["reads_skipped res2 a: a fails"]


def test_a_read_after_a_race_may_find_the_node_unfinished():
    paths = "req -> top -> a -> r -> res", "top -> b -> r"
    reading = {"body": "{{ nodes.a }}"}
    assert told(*paths, r=RACE, res={"body": "{{ nodes.top }}"}) == []
    assert told(*paths, r=RACE, res=reading) == ["reads_skipped res a: b wins r"]
    assert drive(flow(*paths, r=RACE, res=reading), b=gives(0, ms=1)).error.code == "context_miss"


def test_a_required_slot_is_warned_of_unless_it_is_excused_or_behind_a_filter():
    paths, required = (*OPTIONAL, "m -> res"), {"required": True}
    assert told(*paths, perks=required) == ["required_slot_skipped perks: d takes no"]
    assert told(*paths, perks=required, m={"skip_required": "allow"}) == []
    assert told("req -> f -> perks -> m -> res", "req -> m", f=FILTER, perks=required) == []


@pytest.mark.parametrize(
    ("pay", "writes"),
    [
        (post(), True),
        ({"args": {"method": "PUT"}}, True),
        ({"adapter": "Ledger", "args": {"query": "delete from t"}}, True),
        ({"fallback": [{"adapter": "Scoring", "args": {"name": "score"}}]}, True),
        ({"adapter": "Reports", "args": {"query": "select 1"}}, False),
        ({}, False),
    ],
)
def test_a_write_below_a_merge_that_outlives_its_gate(pay, writes):
    warned = told(*OPTIONAL, "m -> pay -> res", pay=pay)
    assert warned == ["ungated_write pay m: d takes no"] * writes


def test_a_write_below_the_end_of_an_if_else_is_meant():
    assert told(*OPTIONAL, "d.no -> m -> pay -> res", pay=post()) == []


def test_nothing_is_guessed_of_an_adapter_that_is_not_known():
    source = as_file(flow(*OPTIONAL, "m -> a ~use_result~> b -> res", d=GOLD))
    assert warnings_about(BUILT_IN.compile(source, None)) == []


def test_each_branch_without_a_response_is_named_by_its_last_choice():
    assert sorted(told("req -> d.yes -> f -> res", f=FILTER)) == [
        "no_response d: d takes no",
        "no_response f: f drops",
    ]


def test_a_failure_that_costs_the_response_fails_the_run_and_is_no_silent_path():
    assert told("req -> a -> t.ok -> res", t=TRY) == []


def test_the_response_that_is_never_seen_is_named_first():
    assert told("req -> res", "req -> d.yes -> res2") == ["two_responses res2 res: d takes yes"]


def test_a_gate_beside_a_live_input_is_warned_of_unless_router_all_says_it_is_meant():
    paths = "req -> stock -> pay -> res", "req -> d.yes -> pay", "d.no -> res2"
    assert told(*paths) == ["skipped_with_live_input pay: d takes no"]
    assert told(*paths, pay=ALL) == []


@pytest.mark.parametrize(
    ("b", "is_used"),
    [
        ({}, False),
        ({"args": {"path": "/{{ nodes.a }}"}}, False),
        (post(args={"body": {"id": "{{ request.body.id }}"}}), False),
        ({"adapter": "Reports", "args": {"query": "select 1"}}, False),
        (post(args={"path": "/{{ request.body.id }}"}), True),
        ({"args": {"path": "/{{ deps.a.id }}"}}, True),
        ({"fallback": [{"value": "{{ deps }}"}]}, True),
        ({"adapter": "Scoring", "args": {"name": "score"}}, True),
    ],
)
def test_a_result_is_used_by_reading_or_sending_deps(b, is_used):
    assert told("req -> a ~use_result~> b -> res", b=b) == ["unused_result b a: "] * (not is_used)


def test_a_result_from_the_other_branch_never_arrives():
    paths = "req -> d.yes -> a ~use_result,run_anyway~> b", "d.no -> b", "req -> res"
    assert told(*paths, b=post()) == ["unused_result b a: d takes no"]


class Ballot(Node):
    type_name = "ballot"
    ports: ClassVar = dict.fromkeys(["ayes", "noes", "tie"], PortType.ANY)


class Errand(Node):
    type_name = "errand"
    waits = "call"


def test_a_plugin_is_checked_by_what_it_declares():
    registry = Registry()
    registry.register(Ballot)
    registry.register(Errand)
    plugins = {"registry": registry, "b": node("ballot")}
    assert told("req -> b.ayes -> res", "b.noes -> res", **plugins) == [
        "no_response b: b takes tie"
    ]
    paths = "req -> b.ayes -> m -> e -> res", "b.tie -> m", "req -> m"
    assert told(*paths, e=node("errand"), **plugins) == ["ungated_write e m: b takes noes"]


@pytest.mark.parametrize("shape", branching.SHAPES.values())
def test_fifty_decisions_are_checked_in_full(shape):
    definition = shape(50)
    assert warnings_about(compiled(definition)) == []
    definition["nodes"].append(node("response", id="early"))
    definition["connections"].append({"from": "b49", "to": "early"})
    [warning] = warnings_about(compiled(definition))
    assert (warning.code, *map(str, warning.choices)) == ("two_responses", "`d49` takes `no`")


def test_one_run_in_two_to_the_fiftieth_is_found():
    decisions = {f"d{n}": decision(f"f{n}", "eq", 1) for n in range(50)}
    [warning] = found(*(f"req -> {it}.yes -> m" for it in decisions), "m -> res", **decisions)
    assert {(it.node_id, it.port) for it in warning.choices} == {(it, "no") for it in decisions}
    assert "and 44 more choices are made, no response runs" in warning.message


@pytest.mark.parametrize("in_a_row", [True, False])
def test_related_decisions_are_checked_in_full_however_far_apart_they_are_written(in_a_row):
    decisions = {f"{it}{n}": decision(f"{it}{n}", "eq", 1) for it in "de" for n in range(25)}
    if in_a_row:
        paths = [f"req -> d{n}.yes -> a{n} -> m2" for n in range(25)]
        paths += [*(f"a{n} -> e{n}.yes -> m" for n in range(25)), "m2 -> m3"]
    else:
        paths = [f"req -> {name}.yes -> both{name[1:]}" for name in decisions]
        paths += [f"both{n} -> m" for n in range(25)]
        decisions |= {f"both{n}": ALL for n in range(25)}
    warnings = found(*paths, "m -> m3 -> res", "req -> m3", **decisions)
    assert warnings == []


def test_the_largest_flow_is_checked_in_full():
    assert warnings_about(compiled(branching.chained(2_499))) == []


def test_a_flow_that_is_too_entangled_says_so():
    [warning] = warnings_about(compiled(branching.nested(400)))
    assert warning.code == "checks_incomplete"


def test_warnings_that_are_left_out_are_said_to_be():
    *kept, last = found(*(f"req -> res{n}" for n in range(30)))
    assert [it.code for it in kept] == ["two_responses"] * MOST_OF_A_KIND
    assert (last.code, "`two_responses`" in last.message) == ("checks_incomplete", True)


def test_a_wait_that_times_out_needs_a_response_too():
    wait = node("wait.signal", approval=True)
    paths = "req -> w.approved -> res", "w.rejected -> res2"
    assert told(*paths, "w.timeout -> a", w=wait) == ["no_response w: w takes timeout"]
    assert told(*paths, "w.timeout -> res2", w=wait) == []
    assert told(*paths, w=wait) == []  # There it fails.


def test_another_flow_may_write_and_a_for_each_does_what_its_call_does():
    def warned(each):
        return told(*OPTIONAL, "m -> each -> res", each=each) == [
            "ungated_write each m: d takes no"
        ]

    def for_each(method):
        call = {"adapter": "Backend", "args": {"method": method, "path": "/{{ item }}"}}
        return node("flow.foreach", items="{{ request.body.ids }}", call=call)

    assert warned(node("flow.call", flow="other"))
    assert warned(for_each("POST"))
    assert not warned(for_each("GET"))
