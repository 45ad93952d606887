import codecs

import pytest
from hypothesis import given

from dagdefs import limits
from dagdefs.errors import FlowError
from dagdefs.values import dump_json, parse_json, weigh
from tests.dagdefs.strategies import json_values


def test_json_keeps_every_digit_and_may_have_a_bom():
    assert parse_json(codecs.BOM_UTF8 + b"[123456789012345678901]") == [123456789012345678901]


@pytest.mark.parametrize(
    "data", [b"{", b"NaN", b"1e999", b'{"a":[-1e999]}', b'"\\ud83d"', b'"\xff"']
)
def test_what_json_cannot_hold_is_invalid(data):
    with pytest.raises(FlowError) as refusal:
        parse_json(data)
    assert refusal.value.code == "invalid_json"


@given(json_values)
def test_a_weight_is_never_above_the_true_size_and_counts_shared_parts_each_time(value):
    shared = [value, [value, value], {"again": value}]
    assert weigh(shared) == weigh(parse_json(dump_json(shared))) <= len(dump_json(shared))


@pytest.mark.parametrize(("opening", "closing"), [(b"[", b"]"), (b'{"a":', b"}")])
@pytest.mark.parametrize("core", [b"[]", b"{}", b"[1]"])
def test_parsing_and_weighing_allow_the_same_depth(opening, closing, core):
    def nested(levels):
        return opening * (levels - 1) + core + closing * (levels - 1)

    deepest = parse_json(nested(limits.NESTING))
    assert weigh(deepest) <= len(nested(limits.NESTING))
    with pytest.raises(FlowError, match="nested over"):
        parse_json(nested(limits.NESTING + 1))
    with pytest.raises(FlowError, match="nested over"):
        weigh([deepest])
