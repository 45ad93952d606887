import pytest

from dagdefs.calls import Delivery, Effect
from tests.activities.calling import verdict

UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("null", None),
        ("'é✓'", "é✓"),
        ("ARRAY[true, false]", [True, False]),
        ("9223372036854775807", 2**63 - 1),
        ("123456789012345678901234567890", 123456789012345678901234567890),
        ("repeat('9', 5000)::numeric", "9" * 5000),
        ("19.90", 19.9),
        ("0.12345678901234567890", "0.12345678901234567890"),
        ("9007199254740993.00", "9007199254740993.00"),
        ("'NaN'::numeric", "NaN"),
        ("'-Infinity'::numeric", "-Infinity"),
        ("0.1::float8 + 0.2::float8", 0.30000000000000004),
        ("'{NaN,Infinity,1}'::float8[]", ["NaN", "Infinity", 1.0]),
        ("'2024-02-29'::date", "2024-02-29"),
        ("'infinity'::timestamptz", "infinity"),
        ("'2024-02-29 10:00:00.5'::timestamp", "2024-02-29T10:00:00.5"),
        ("'2024-02-29 10:00+02'::timestamptz", "2024-02-29T08:00:00+00:00"),
        ("'0044-03-15 12:00 BC'::timestamp", "0044-03-15 12:00:00 BC"),
        ("'10:00+05:30'::timetz", "10:00:00+05:30"),
        ("'1 month 2 days 3 seconds'::interval", "P1M2DT3S"),
        (f"'{UUID}'::uuid", UUID),
        ("'\\x00ff10'::bytea", "AP8Q"),
        ("'[1e400, 0.1, 1e99999999999999999999]'::json", ["1e400", 0.1, "1e99999999999999999999"]),
        ("""'{"n": 100000000000000000001}'::jsonb""", {"n": 10**20 + 1}),
        ("'1.00000000000000000001'::jsonb", "1.00000000000000000001"),
        ("ARRAY[[1.5, null], [2, 3]]", [[1.5, None], [2, 3]]),
        ("ARRAY['a,b', 'NULL']", ["a,b", "NULL"]),
        ("ARRAY['2024-02-29'::date]", ["2024-02-29"]),
        ("'10.0.0.1/8'::inet", "10.0.0.1/8"),
        ("int4range(1, 5)", "[1,5)"),
        ("(1, 'a')", "(1,a)"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_value_arrives_as_json_with_nothing_lost(sql, database_url, expression, expected):
    odd_session = "-cTimeZone%3DUTC%20-cDateStyle%3DGerman%20-cextra_float_digits%3D0"
    phone = sql(url=f"{database_url}?options={odd_session}")
    rows = await phone.value({"query": f"SELECT {expression} AS v"})
    assert repr(rows) == repr([{"v": expected}])


@pytest.mark.parametrize(
    ("expression", "code"),
    [
        ("""'"\\ud800"'::json""", "invalid_response"),
        ("(repeat('[', 200) || repeat(']', 200))::json", "too_large"),
        ("(repeat('[', 2000) || repeat(']', 2000))::json", "invalid_response"),
    ],
)
async def test_json_that_a_run_cannot_hold_fails_the_call(sql, expression, code):
    assert (await sql().failure({"query": f"SELECT {expression}"})).code == code


async def test_columns_of_one_name_fail_rather_than_hide_each_other(sql):
    failure = await sql().failure({"query": "SELECT a.id, b.id FROM orders a, orders b"})
    assert failure.code == "invalid_response"
    assert "`id`" in failure.message


async def test_no_rows_is_an_empty_list(sql):
    assert await sql().value({"query": "SELECT * FROM orders WHERE false"}) == []


@pytest.mark.parametrize(
    ("query", "params", "expected"),
    [
        ("%(a)s::text", {"a": "'; DROP TABLE orders; -- %s"}, "'; DROP TABLE orders; -- %s"),
        ("%s + %s", [10**30, 1], 10**30 + 1),
        ("%(a)s::int + %(a)s::int", {"a": 2, "unused": 1}, 4),
        ("%s::text", [None], None),
        ("NOT %s", [True], False),
        ("%s::date + 1", ["2024-02-28"], "2024-02-29"),
        ("%s -> 'n'", [{"n": 10**30}], 10**30),
        ("%s -> 0", [[{"a": 1}]], {"a": 1}),
        ("%s -> 1", [[1, "a"]], "a"),
        ("2 = ANY(%s)", [[1, 2, None]], True),
        ("2.5 = ANY(%s)", [[1, 2.5]], True),
        ("'b' = ANY(%s)", [["a", "b"]], True),
        ("1 = ANY(%s)", [[]], False),
        ("'5%' || '%s'", None, "5%%s"),
        ("'5%'", {}, "5%"),
        ("'%smith%' || 7 % %s", [4], "%smith%3"),
        ("'%s%' || %(a)s || '%'", {"a": "x"}, "%s%x%"),
        ("7 %% %(a)s", {"a": 4}, 3),
    ],
)
async def test_parameters_are_bound_and_a_plain_percent_stays(sql, query, params, expected):
    rows = await sql().value({"query": f"SELECT {query} AS v", "params": params})
    assert rows == [{"v": expected}]


async def test_a_double_reaches_a_numeric_column_with_every_digit(sql):
    args = {"query": "UPDATE orders SET price = %s RETURNING price", "params": [0.1 + 0.2]}
    rows = await sql(allow_writes=True).value(args, effect=Effect.UNSAFE)
    assert rows == [{"price": 0.30000000000000004}]


@pytest.mark.parametrize(
    ("query", "params", "word"),
    [
        ("SELECT %(a)s", {"b": 1}, "placeholders"),
        ("SELECT %s, %s", [1], "placeholders"),
        ("SELECT %(a)s", [1], "placeholders"),
        ("SELECT $1::int", {"a": 1}, "placeholders"),
        ("SELECT %s", ["a\0b"], "NUL"),
        ("SELECT 1\0 WHERE false", None, "NUL"),
    ],
)
async def test_a_statement_that_cannot_be_sent_says_why(sql, query, params, word):
    failure = await sql().failure({"query": query, "params": params})
    assert verdict(failure) == ("sql_error", Delivery.REFUSED, False)
    assert word in failure.message
