import asyncio
from urllib.parse import urlsplit

import pytest
from psycopg.errors import DiskFull
from psycopg.pq import DiagnosticField

from activities.sql import errors
from dagdefs.calls import Delivery, Effect
from tests.activities.calling import failure_of, until, verdict

INSERT = "INSERT INTO orders (item) VALUES ('jam')"
OURS = "FROM pg_stat_activity WHERE application_name = 'tracewalk' AND datname = 'adapters'"


@pytest.fixture
def write(sql):
    phone = sql(allow_writes=True, max_rows=2)

    def write(query, params=None, **fields):
        return phone.start({"query": query, "params": params}, effect=Effect.UNSAFE, **fields)

    return write


def items(database):
    return [item for (item,) in database.execute("SELECT item FROM orders ORDER BY id")]


def sleepers(database):
    return database.execute(f"SELECT pid {OURS} AND wait_event = 'PgSleep'").fetchall()


def at_commit(database, action):
    database.execute(f"""
        CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN {action}; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER late AFTER INSERT ON orders INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION late();
    """)


async def test_a_write_is_committed_and_gives_the_rows_it_returns(write, database):
    assert (await write(INSERT)).value == []
    assert (await write("DELETE FROM orders WHERE id = 1 RETURNING id")).value == [{"id": 1}]
    assert items(database) == ["jam"]


@pytest.mark.parametrize(("last", "params"), [("SELECT 1", None), ("SELECT %s", [1])])
async def test_a_second_statement_is_refused(write, database, last, params):
    failure = await failure_of(write(f"{INSERT}; {last}", params))
    assert "one statement" in failure.message
    assert items(database) == ["tea"]


@pytest.mark.parametrize("query", ["COPY orders TO STDOUT", "COPY orders FROM STDIN", "-- none"])
async def test_a_statement_with_no_answer_fails_and_spoils_no_later_call(write, query):
    assert (await failure_of(write(query))).code == "sql_error"
    assert (await write("SELECT 1 AS v")).value == [{"v": 1}]


async def test_a_write_cannot_commit_by_itself(write, database):
    failure = await failure_of(write(f"DO $$ BEGIN {INSERT}; COMMIT; PERFORM 1/0; END $$"))
    assert (failure.delivery, items(database)) == (Delivery.REFUSED, ["tea"])


async def test_an_error_names_its_condition_and_quotes_no_data(write, caplog):
    failure = await failure_of(write("INSERT INTO orders (item) VALUES (%s)", ["tea"]))
    assert verdict(failure) == ("sql_23505", Delivery.REFUSED, False)
    assert failure.message == "The database turned down the statement: unique violation."
    assert "tea" not in caplog.text


async def test_the_log_spells_out_a_fault_in_the_query(sql, caplog):
    failure = await sql().failure({"query": "SELECT * FROM odrers"})
    assert failure.code == "sql_42P01"
    assert "odrers" in caplog.text


async def test_comparing_text_with_a_number_blames_the_types(sql):
    failure = await sql().failure({"query": "SELECT 'a'::text = %s", "params": [7]})
    assert (failure.code, "does not take those types" in failure.message) == ("sql_42883", True)


async def test_a_conflict_at_commit_is_retryable(write, database):
    at_commit(database, "RAISE serialization_failure")
    assert verdict(await failure_of(write(INSERT))) == ("sql_40001", Delivery.REFUSED, True)


async def test_a_write_whose_result_is_too_long_is_rolled_back(write, database):
    many = "INSERT INTO orders (item) SELECT generate_series(1, %s) RETURNING id"
    assert verdict(await failure_of(write(many, [3]))) == ("too_large", Delivery.REFUSED, False)
    assert items(database) == ["tea"]
    assert len((await write(many, [2])).value) == 2


@pytest.mark.parametrize(("column", "limit"), [("1", "100000 rows"), ("repeat('x', 99999)", "MiB")])
async def test_an_endless_result_is_stopped_at_a_limit(sql, column, limit):
    failure = await sql().failure({"query": f"SELECT generate_series(1, 1e15), {column}"})
    assert failure.code == "too_large"
    assert limit in failure.message


async def test_a_write_that_times_out_is_stopped_and_surely_undone(write, database):
    failure = await failure_of(write(f"{INSERT} RETURNING pg_sleep(600)", timeout_ms=300))
    assert verdict(failure) == ("timeout", Delivery.REFUSED, True)
    await until(lambda: not sleepers(database))
    assert items(database) == ["tea"]


async def test_a_timeout_during_commit_leaves_the_outcome_unknown(write, database):
    at_commit(database, "PERFORM pg_sleep(600)")
    failure = await failure_of(write(INSERT, timeout_ms=1500))
    assert verdict(failure) == ("timeout", Delivery.UNKNOWN, True)
    await until(lambda: not sleepers(database))


async def test_a_commit_that_gives_no_verdict_leaves_the_outcome_unknown(write, database):
    at_commit(database, "RAISE statement_completion_unknown")
    assert verdict(await failure_of(write(INSERT))) == ("connection_error", Delivery.UNKNOWN, True)


@pytest.mark.parametrize(
    ("severity", "delivery"), [(b"ERROR", Delivery.REFUSED), (b"PANIC", Delivery.UNKNOWN)]
)
def test_a_server_that_dies_in_a_commit_may_have_kept_it(severity, delivery):
    error = DiskFull(info={DiagnosticField.SEVERITY_NONLOCALIZED: severity})
    assert errors.failure_of(error, committing=True).failure.delivery is delivery


async def test_a_cancelled_read_stops_on_the_server(sql, database):
    running = sql().start({"query": "SELECT pg_sleep(600)"}, timeout_ms=600_000)
    await until(lambda: sleepers(database))
    running.cancel()
    await until(lambda: not sleepers(database))
    assert (await failure_of(running)).code == "worker_lost"


@pytest.mark.parametrize(
    ("entry", "suffix", "expected"),
    [
        ({}, "", "30s"),
        ({"statement_timeout_ms": 20_000}, "", "20s"),
        ({"statement_timeout_ms": 20_000}, "?options=-cstatement_timeout%3D9500", "9500ms"),
        ({}, "?options=-cstatement_timeout%3D5min", "30s"),
    ],
)
async def test_the_server_keeps_the_strictest_timeout(sql, database_url, entry, suffix, expected):
    rows = await sql(url=database_url + suffix, **entry).value({"query": "SHOW statement_timeout"})
    assert rows == [{"statement_timeout": expected}]


async def test_a_query_cannot_lift_the_adapters_time_limit(sql):
    query = "SELECT set_config('statement_timeout', '0', false), pg_sleep(10)"
    assert (await sql(statement_timeout_ms=200).failure({"query": query})).code == "timeout"


@pytest.mark.parametrize(
    ("late", "delivery"), [(False, Delivery.REFUSED), (True, Delivery.UNKNOWN)]
)
async def test_a_lost_connection_leaves_doubt_only_at_commit(write, database, late, delivery):
    hang_up = "pg_terminate_backend(pg_backend_pid()), pg_sleep(600)"
    at_commit(database, f"PERFORM {hang_up}")
    failure = await failure_of(write(INSERT if late else f"{INSERT} RETURNING {hang_up}"))
    assert verdict(failure) == ("connection_error", delivery, True)


async def test_a_connection_that_died_while_idle_fails_no_call(write, database):
    [row] = (await write("SELECT pg_backend_pid() AS pid")).value
    database.execute("SELECT pg_terminate_backend(%(pid)s, 30000)", row)
    await write(INSERT)
    assert items(database) == ["tea", "jam"]


async def test_concurrency_bounds_the_connections(sql):
    phone = sql(concurrency=2)
    query = {"query": "SELECT pg_backend_pid() AS pid"}
    results = await asyncio.gather(*(phone.value(query) for _ in range(20)))
    assert len({row["pid"] for [row] in results}) == 2


async def test_closing_ends_the_connections(sql, database):
    phone = sql()
    [row] = await phone.value({"query": "SELECT pg_backend_pid() AS pid"})
    await phone.caller.close()
    await until(lambda: not database.execute(f"SELECT {OURS} AND pid = %(pid)s", row).fetchall())


async def test_a_database_that_is_down_is_a_connection_error(sql, closed_port, caplog):
    phone = sql(url=f"postgresql://ann:s3cret@127.0.0.1:{closed_port}/db")
    failure = await phone.failure({"query": "SELECT 1"})
    assert verdict(failure) == ("connection_error", Delivery.REFUSED, True)
    assert failure.message == "Could not connect to the database: connection refused."
    assert "127.0.0.1" not in caplog.text


async def test_a_missing_database_is_told_without_its_name(sql, database_url):
    url = urlsplit(database_url)._replace(path="/hidden").geturl()
    failure = await sql(url=url).failure({"query": "SELECT 1"})
    assert failure.message.endswith(": the database or user does not exist.")


async def test_a_broken_url_is_not_quoted(sql, monkeypatch, caplog):
    monkeypatch.setenv("TEST_URL", "s3cret")
    failure = await sql(url="${TEST_URL}").failure({"query": "SELECT 1"})
    assert failure.code == "adapter_misconfigured"
    assert "s3cret" not in failure.message + caplog.text
