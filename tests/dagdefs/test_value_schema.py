import json
import socket

import pytest

from dagdefs.errors import FlowError
from dagdefs.value_schema import ValueSchema
from tests.dagdefs.driving import compiled, problem
from tests.flows import flow


def mismatch(schema, body):
    with pytest.raises(FlowError) as refusal:
        ValueSchema(schema).check(body)
    assert refusal.value.code == "invalid_input"
    return refusal.value.message


def test_each_mismatch_is_placed_without_quoting_its_value():
    schema = {"required": ["sku"], "properties": {"cards": {"items": {"type": "integer"}}}}
    message = mismatch(schema, {"cards": [1, "4111-1111"]})
    assert "sku" in message
    assert "`body.cards.1`" in message
    assert "4111" not in message


def test_big_integers_are_compared_digit_for_digit():
    ValueSchema({"maximum": 10**25}).check(10**25)
    assert "maximum" in mismatch({"maximum": 10**25}, 10**25 + 1)


def test_a_schema_may_spell_a_number_with_a_trailing_zero():
    text = json.dumps(flow("req -> res", settings={"input_schema": {"minimum": 0.5}}))
    schema = compiled(text.replace("0.5", "0.50")).definition.input_schema
    assert "minimum" in mismatch(schema, 0.4)


def test_a_large_body_is_not_searched_for_every_mismatch():
    strings = {"items": {"type": "string"}}
    assert mismatch(strings, [1] * 20_000).count("at `body.") == 1
    assert "too large to say where" in mismatch({"anyOf": [strings]}, [1] * 20_000)


def test_a_reference_within_the_schema_is_followed():
    assert "integer" in mismatch({"$ref": "#/$defs/n", "$defs": {"n": {"type": "integer"}}}, "7")


@pytest.mark.parametrize("keyword", ["$ref", "$schema"])
def test_another_document_is_never_fetched(keyword):
    with socket.create_server(("127.0.0.1", 0)) as server:
        schema = {keyword: f"http://127.0.0.1:{server.getsockname()[1]}/schema.json"}
        found = problem(flow("req -> res", settings={"input_schema": schema}))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "`input_schema` is not a valid JSON Schema" in found.message


def test_a_local_file_is_never_read(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    with pytest.raises(ValueError, match="another document"):
        ValueSchema({"$ref": (tmp_path / "schema.json").as_uri()})
