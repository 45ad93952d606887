"""Whatever a file or a request holds, the engine answers with one of its own errors."""

import contextlib
import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from dagdefs.comparisons import Operator, compare
from dagdefs.errors import FlowError, InvalidDefinition
from dagdefs.functions import Functions
from dagdefs.scope import Scope
from dagdefs.templates import Template
from dagdefs.trace import Request
from dagdefs.values import dump_json, weigh
from dagdefs.writing import write_yaml
from tests.dagdefs.driving import ADAPTERS, BUILT_IN, drive
from tests.dagdefs.samples import EVERY_TYPE
from tests.dagdefs.strategies import json_values

AS_YAML = write_yaml(EVERY_TYPE).encode()
SYNTAX = [b"&a ", b"*a", b"<<: ", b"{{", b"}}", b"[", b"'", b"\n", b"- ", b": ", b"? ", b"---\n"]


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def at(value, path):
    for key in path:
        value = value[key]
    return value


PLACES = list(places(EVERY_TYPE))[1:]
misplaced_parts = st.sampled_from(PLACES).map(lambda path: at(EVERY_TYPE, path))


@settings(max_examples=300)
@given(st.sampled_from(PLACES), st.just(...) | json_values | misplaced_parts)
def test_a_flow_with_any_part_replaced_is_refused_or_runs_without_a_fault(path, part):
    definition = copy.deepcopy(EVERY_TYPE)
    if part is ...:
        del at(definition, path[:-1])[path[-1]]
    else:
        at(definition, path[:-1])[path[-1]] = part
    with contextlib.suppress(InvalidDefinition):
        run = drive(definition, {"sku": "k9", "units": 1})
        assert "internal_error" not in {it.reason for it in run.outcomes.values()}


damaged_files = st.builds(
    lambda start, cut, put: AS_YAML[:start] + put + AS_YAML[start + cut :],
    st.integers(0, len(AS_YAML)),
    st.integers(0, 20),
    st.sampled_from(SYNTAX) | st.binary(max_size=3),
)


@settings(max_examples=200)
@given(damaged_files | st.binary() | json_values.map(dump_json))
def test_compiling_any_bytes_raises_only_invalid_definition(file):
    with contextlib.suppress(InvalidDefinition):
        BUILT_IN.load(BUILT_IN.compile(file, ADAPTERS))


def calls_of(arguments):
    def of(name):
        count = len(Functions.FUNCTION_TABLE[name]["signature"]) + (name in ("round", "merge"))
        listed = st.lists(arguments | st.just("&@"), min_size=count, max_size=count)
        return listed.map(lambda it: f"{name}({', '.join(it)})")

    return st.sampled_from(sorted(Functions.FUNCTION_TABLE)).flatmap(of)


FORMS = [
    "[{}, {}]",
    "{{a: {}, b: {}}}",
    "{} < {}",
    "{} == {}",
    "{} || {}",
    "({})[?{}]",
    "{}[] | {}",
]
operands = st.sampled_from(["input[0]", "input[1]", "input", "`2`", "`1e308`", "`[]`", "''"])
simple = operands | st.builds(str.format, st.sampled_from(FORMS), operands, operands)


@settings(max_examples=400)
@given(calls_of(simple | calls_of(operands)), json_values, json_values)
def test_an_expression_gives_json_or_a_flow_error(expression, first, second):
    try:
        template = Template(f"{{{{ {expression} }}}}")
    except ValueError:
        return
    with contextlib.suppress(FlowError):
        assert weigh(template.render(Scope("", Request(), inputs={"it": [first, second]}))) > 0


@given(json_values, json_values)
def test_a_comparison_gives_a_verdict_or_a_flow_error(found, value):
    for operator in Operator:
        with contextlib.suppress(FlowError):
            assert compare(found, operator, value, None, "it") in (True, False)
