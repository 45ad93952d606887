import codecs
import json

import pytest
from hypothesis import given

from dagdefs.errors import InvalidDefinition
from dagdefs.reading import read_document
from dagdefs.values import dump_json
from dagdefs.writing import write_yaml
from tests.dagdefs.driving import ADAPTERS, BUILT_IN, drive, problem
from tests.dagdefs.strategies import json_values

FLOW = """\
name: größe
description: |
  Two lines,
  of text.
nodes:
  - {id: 入口, type: request}
  - {id: réponse, type: response, body: "{{ nodes.\\"入口\\" }} 🙂"}
connections:
  - {from: 入口, to: réponse}
"""


def read(text):
    return read_document(text.encode()).value


def refusal(data):
    with pytest.raises(InvalidDefinition) as refused:
        read_document(data if isinstance(data, bytes) else data.encode())
    (only,) = refused.value.problems
    assert only.code == "invalid_definition"
    return only


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + FLOW.encode(),
        FLOW.replace("\n", "\r\n").encode(),
        f"---\n# A comment\n{FLOW}...\n---\n".encode(),
        json.dumps(read(FLOW), indent="\t").encode(),
        codecs.BOM_UTF8 + json.dumps(read(FLOW), ensure_ascii=False).encode(),
    ],
    ids=["bom", "crlf", "markers", "json with tabs and surrogate pairs", "json with a bom"],
)
def test_a_flow_is_the_same_however_it_was_saved(saved):
    assert BUILT_IN.compile(saved, ADAPTERS).packed == BUILT_IN.compile(FLOW.encode(), {}).packed


def test_names_need_not_be_ascii():
    assert drive(FLOW, "hé").body == "hé 🙂"


@pytest.mark.parametrize(
    "word",
    ["yes", "No", "on", "OFF", "007", "2031-04-09", "12:30", "1_000", "0x1F", ".5", "+1", ".inf"],
)
def test_yaml_leaves_as_text_what_json_would_not_type(word):
    assert read(f"it: {word}") == {"it": word}


def test_yaml_types_numbers_booleans_and_null():
    text = "[-12, 2.50, 1e3, 123456789012345678901234567890, true, False, null, ~, '7', !!str 8]"
    expected = [-12, 2.5, 1000.0, 123456789012345678901234567890, True, False, None, None, "7", "8"]
    assert dump_json(read(text)) == dump_json(expected)


def test_keys_are_always_text():
    assert read("{1: a, true: b, null: c}") == {"1": "a", "true": "b", "null": "c"}


def test_own_keys_beat_merged_ones_and_earlier_merges_beat_later():
    text = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2, w: 2}\nc: {x: 3, <<: [*a, *b], w: 3}\nd: *a"
    assert read(text)["c"] == {"x": 3, "y": 1, "z": 2, "w": 3}
    assert read(text)["d"] == {"x": 1, "y": 1}


def test_a_quoted_merge_key_is_an_ordinary_one():
    assert read("'<<': {a: 1}") == {"<<": {"a": 1}}


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("a: 1\nb:\n  c: 1\n  c: 2\n", 4, "`c` is given twice"),
        ('{\n\t"a": 1,\n\t"a": 2\n}', 3, "`a` is given twice"),
        ("a: 1\r\n\r\na: 2\r\n", 3, "given twice"),
        ("a:\n\tb: 1\n", 2, "spaces, not tabs"),
        ("a:\xa01\nb: 2\n", 2, "Line 1 has a no-break space"),
        ('{"a": [1,\n 2\n}', 3, "from line 1"),
        ("a: 1\nb: {{ input.id }}\n", 2, "quote it"),
        ("a: !!python/name:os.getcwd\n", 1, "tags are not read"),
        ("a: &loop [1,\n  *loop]\n", 2, "no finished anchor"),
        ("a: {<<: [1]}", 1, "takes a mapping"),
        ("a: 1\n---\nb: 2\n", 3, "second YAML document"),
        ("# Nothing yet\n", 1, "empty"),
        ("a: é\nb: \x07\n", 2, "control character"),
        ('{"a": 1e999}', 1, "out of range"),
        ('{"a": "\\ud83d"}', 1, "Unicode"),
        ("a: 1\nb: é\n".encode("latin-1"), 2, "save it as UTF-8"),
    ],
)
def test_a_fault_in_the_file_is_named_with_its_line(text, line, says):
    found = refusal(text)
    assert says in found.message
    assert found.line == line


def test_json_with_surrogate_pairs_still_has_lines():
    text = (
        '{"description": "\\ud83d\\ude42",\n"nodes": [\n{"id": "r", "type": "request",\n"x": 1}]}'
    )
    assert problem(text).line == 4


def test_json_that_yaml_cannot_read_is_checked_without_lines():
    found = problem('{"description": "\x7f", "nodes": []}')
    assert (found.message, found.line) == ("The flow needs a node of type `request`.", None)


@given(json_values)
def test_what_is_written_as_yaml_reads_back_unchanged(value):
    assert dump_json(read(write_yaml({"it": value}))) == dump_json({"it": value})


def test_text_that_looks_typed_is_written_with_quotes():
    words = ["1e3", "-0", "1.0E+5", "null", "~", "", "TRUE", "<<", "a: b", "\u2028", "\x85"]
    value = {word: [word] for word in words}
    assert read(write_yaml(value)) == value
