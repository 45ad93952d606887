"""The adapter logs in as a superuser here, so nothing but the adapter stands in the way."""

import pytest

from dagdefs.calls import Delivery, Effect

RESET = "set_config('transaction_read_only', NULL, true)"


@pytest.fixture(autouse=True)
def routines(database):
    database.execute("""
        CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM orders';
        CREATE PROCEDURE wipe_for_good() LANGUAGE plpgsql AS
            'BEGIN COMMIT; DELETE FROM orders; COMMIT; END';
    """)


def state(database):
    return database.execute("""
        SELECT (SELECT array_agg(item) FROM orders), (SELECT last_value FROM orders_id_seq),
               to_regclass('copied'), (SELECT count(*) FROM pg_largeobject_metadata)
    """).fetchone()


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "SELECT * INTO copied FROM orders",
        "EXPLAIN ANALYZE CREATE TABLE copied AS SELECT 1",
        "SELECT wipe()",
        "SELECT nextval('orders_id_seq')",
        "SET TRANSACTION READ WRITE",
        "SELECT 1; COMMIT; DELETE FROM orders",
        "SELECT set_config('transaction_read_only', 'off', true), wipe()",
        f"SELECT {RESET}, wipe()",
        "DO 'BEGIN COMMIT; DELETE FROM orders; COMMIT; END'",
        "/* /* */ SELECT */ DO 'BEGIN NULL; END'",
        "-- SELECT\rDO 'BEGIN NULL; END'",
        "CALL wipe_for_good()",
        "COPY orders FROM STDIN",
        "COPY orders TO STDOUT",
        "LOCK TABLE orders",
    ],
)
async def test_a_read_only_adapter_refuses_to_change_anything(sql, database, query):
    before = state(database)
    phone = sql()
    failure = await phone.failure({"query": query}, effect=Effect.UNSAFE)
    assert failure.delivery is Delivery.REFUSED
    assert state(database) == before
    assert await phone.value({"query": "SELECT item FROM orders"}) == [{"item": "tea"}]


async def test_a_read_stays_read_only_on_an_adapter_that_allows_writes(sql):
    failure = await sql(allow_writes=True).failure({"query": "SELECT wipe()"}, effect=Effect.READ)
    assert failure.code == "read_only"


async def test_what_a_read_only_transaction_lets_through_is_rolled_back(sql, database):
    database.execute("LISTEN news")
    await sql().value({"query": "SELECT pg_notify('news', 'read')"})
    database.execute("NOTIFY news, 'last'")
    assert [news.payload for news in database.notifies(stop_after=1)] == ["last"]


@pytest.mark.parametrize(
    "query",
    [
        "-- why\n  /* how * / */ (SeLeCt 'tea' AS item)",
        "WITH o AS (TABLE orders) SELECT item FROM o;",
        "VALUES ('tea')",
        "TABLE orders",
    ],
)
async def test_every_form_of_query_is_a_read(sql, query):
    [row] = await sql().value({"query": query})
    assert "tea" in row.values()


@pytest.mark.parametrize("effect", [Effect.READ, Effect.UNSAFE])
async def test_a_call_leaves_nothing_on_its_pooled_connection(sql, database, effect):
    phone = sql(allow_writes=True)
    meddle = "SELECT pg_backend_pid(), pg_advisory_lock(7), set_config('search_path', '', false)"
    [first] = await phone.value({"query": meddle}, effect=effect)
    assert database.execute("SELECT pg_try_advisory_xact_lock(7)").fetchone() == (True,)
    [second] = await phone.value({"query": "SELECT pg_backend_pid() FROM orders"})
    assert second["pg_backend_pid"] == first["pg_backend_pid"]
