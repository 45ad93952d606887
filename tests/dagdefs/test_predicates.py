import json

import pytest

from dagdefs.evidence import holds
from tests.dagdefs.driving import drive, gives, node_problem
from tests.flows import decision, flow, node, predicate


def judged(fields, body, **options):
    return drive(flow("req -> d", d=fields), body, **options).outcomes["d"]


def verdict(fields, body, **options):
    outcome = judged(fields, body, **options)
    return outcome.port or outcome.reason


@pytest.mark.parametrize(
    ("found", "operator", "value", "expected"),
    [
        ("red", "eq", "red", "yes"),
        ("Red", "eq", "red", "no"),
        (42, "eq", "42.00", "yes"),
        ("42", "eq", 42, "yes"),
        ("42.0", "eq", 42, "no"),
        (0.1, "eq", "0.1", "yes"),
        (2**64 + 1, "eq", str(2**64), "no"),
        (False, "eq", "false", "yes"),
        (False, "eq", 0, "no"),
        (0, "eq", False, "no"),
        ("true", "eq", True, "yes"),
        ({"a": [1, None]}, "eq", {"a": [1.0, None]}, "yes"),
        ({"a": [1]}, "eq", {"a": [True]}, "no"),
        ([1], "eq", 1, "no"),
        ([None], "eq", ["null"], "no"),
        ("red", "neq", "blue", "yes"),
        (7, "neq", "7", "no"),
        ("100", "gt", "20", "yes"),
        (5, "gt", 5, "no"),
        (2**64 + 1, "gt", 2**64, "yes"),
        (5, "gte", "5.000", "yes"),
        (4.999, "gte", 5, "no"),
        ("-2.5", "lt", -2, "yes"),
        (5, "lt", 5, "no"),
        (0.7, "lte", "0.7", "yes"),
        (0.7, "lte", "0.69999999999999999999", "no"),
        ("2031-04-09T01:00:00+02:00", "lt", "2031-04-09", "yes"),
        ("2031-04-09t00:00:00z", "gte", "2031-04-09", "yes"),
        ("many", "gt", 1, "not_comparable"),
        ("NaN", "lt", 1, "not_comparable"),
        (True, "gt", 0, "not_comparable"),
        ([2], "gt", 1, "not_comparable"),
        ("2031-04-09", "gt", 2030, "not_comparable"),
        ("2031-02-30", "gt", "2031-01-01", "not_comparable"),
        ("pear", "in", "fig , pear", "yes"),
        ("ear", "in", "fig,pear", "no"),
        (3, "in", ["3", "x"], "yes"),
        (3, "in", 3, "yes"),
        ("fig", "not_in", ["fig"], "no"),
        (True, "not_in", "1, 0", "yes"),
        *[(empty, "present", None, "yes") for empty in (0, False, "", [])],
        (0, "absent", None, "no"),
    ],
)
def test_operators(found, operator, value, expected):
    assert verdict(decision("x", operator, value), {"x": found}) == expected


@pytest.mark.parametrize("body", [{}, {"x": None}, "not an object"])
def test_an_absent_field_equals_nothing_and_cannot_be_ordered(body):
    expected = (
        dict.fromkeys(["eq", "in", "present"], "no")
        | dict.fromkeys(["neq", "not_in", "absent"], "yes")
        | dict.fromkeys(["gt", "gte", "lt", "lte"], "context_miss")
    )
    assert {it: verdict(decision("x", it, 1), body) for it in expected} == expected


@pytest.mark.parametrize("operator", ["eq", "neq", "lt"])
def test_on_missing_overrides_the_usual_outcome(operator):
    for choice, expected in {"yes": "yes", "no": "no", "error": "context_miss"}.items():
        assert verdict(decision("x", operator, 1, on_missing=choice), {}) == expected


@pytest.mark.parametrize(
    ("operator", "written", "found", "expected"),
    [
        ("eq", "2.10", "2.10", "yes"),
        ("eq", "2.10", "2.1", "no"),
        ("eq", "2.10", 2.1, "yes"),
        ("in", "[2.10]", "2.10", "yes"),
        ("eq", "[2.10]", [2.1], "yes"),
    ],
)
def test_an_unquoted_number_means_what_it_would_in_quotes(operator, written, found, expected):
    text = json.dumps(flow("req -> d", d=decision("", operator, "?"))).replace('"?"', written)
    assert drive(text, found).outcomes["d"].port == expected


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("to.zip-code", "inner"),
        ("$.to.zip-code", "inner"),
        ('["to.zip-code"]', "dotted"),
        ("$['to.zip-code']", "dotted"),
        ("lines[1].n", 2),
        ("lines.0.n", 1),
        ("lines[-1].n", 2),
        ("lines[2].n", None),
        ("lines.n", None),
        ("$ref", "dollar"),
        ("größe", 9),
    ],
)
def test_field_paths(path, found):
    body = {"to": {"zip-code": "inner"}, "to.zip-code": "dotted", "lines": [{"n": 1}, {"n": 2}]}
    body |= {"$ref": "dollar", "größe": 9}
    assert judged(decision(path, "present"), body).evidence["found"] == found


def test_headers_are_read_in_any_case_and_the_query_by_name():
    by_header = decision("X-Plan", "eq", "pro", "request_header")
    assert verdict(by_header, None, headers={"x-plan": "pro"}) == "yes"
    assert verdict(decision("n", "gt", 9, "request_query"), None, query={"n": "10"}) == "yes"


def test_a_slot_s_result_is_read_by_its_name_and_is_absent_if_it_was_skipped():
    definition = flow(
        "req -> gate",
        "gate.yes -> a -> m -> d",
        "req -> m",
        gate=decision("", "eq", True),
        a={"name": "stock"},
        d=decision("left", "present", None, "slot_result:stock"),
    )
    ports = [drive(definition, it, a=gives({"left": 0})).outcomes["d"].port for it in (True, False)]
    assert ports == ["yes", "no"]


def test_a_value_may_be_a_template():
    over = decision("spent", "gt", "{{ request.body.cap }}")
    assert verdict(over, {"spent": 11, "cap": 10}) == "yes"
    assert "its `value` is null" in judged(over, {"spent": 11, "cap": None}).message


def test_evidence_says_what_was_compared_even_when_that_fails():
    compared = {"data_source": "request_body", "field_path": "n", "operator": "lt", "value": 3}
    for found in (2, "few"):
        assert judged(decision("n", "lt", 3), {"n": found}).evidence == compared | {"found": found}


ADULT, LOCAL = predicate("age", "gte", 18), predicate("city", "eq", "Oslo")


@pytest.mark.parametrize(("age", "city"), [(9, "Oslo"), (9, "Rome"), (40, "Oslo"), (40, "Rome")])
def test_all_any_and_not_keep_a_verdict_for_each_part(age, city):
    parts = [age >= 18, city == "Oslo"]
    for form, expected in {"all": all(parts), "any": any(parts)}.items():
        outcome = judged(
            node("decision", **{"not": {form: [ADULT, LOCAL]}}), {"age": age, "city": city}
        )
        assert outcome.port == ("no" if expected else "yes")
        assert [part["holds"] for part in outcome.evidence["not"][form]] == parts
        assert holds(outcome.evidence) is not expected


def test_an_earlier_part_shields_a_later_one_but_not_the_reverse():
    known = predicate("age", "present")
    outcome = judged(node("decision", all=[known, ADULT]), {})
    assert (outcome.port, outcome.evidence["all"][1]["error"]) == ("no", "context_miss")
    assert verdict(node("decision", all=[ADULT, known]), {}) == "context_miss"


def test_parts_take_the_data_source_around_them_unless_they_have_their_own():
    parts = [{"not": predicate("city", "absent")}, ADULT | {"data_source": "input"}]
    both = node("decision", data_source="request_query", all=parts)
    assert verdict(both, {"age": 30}, query={"city": "Oslo"}) == "yes"


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"field_path": "a"}, "needs an `operator`"),
        (predicate("a", "eq"), "for null, use `absent`"),
        (predicate("a", "gt", "lots"), "a number or an ISO 8601 date"),
        (predicate("a..b", "present"), "should be a path"),
        (predicate('["\\ud83d"]', "present"), "not a JSON string"),
        (predicate("{{ input.a }}", "present"), "not a template"),
        (predicate("a", "present", data_source="body"), "request_body"),
        (predicate("", "present", data_source="request_header"), "the header's name"),
        (ADULT | {"all": [LOCAL]}, "either a comparison or"),
    ],
)
def test_a_predicate_that_cannot_work_is_refused(fields, says):
    assert says in node_problem(node("decision", **fields)).message
