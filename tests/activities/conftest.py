import json
import socket
from urllib.parse import urlsplit

import psycopg
import pytest

from activities.adapter_file import read_adapters
from activities.call import Caller
from activities.kinds import BUILT_IN_KINDS
from tests.activities.backend import Backend
from tests.activities.calling import Phone


@pytest.fixture
async def dial():
    """Makes a Phone for one entry of an adapters file."""
    callers = []

    def dial(kinds=BUILT_IN_KINDS, **entry):
        callers.append(Caller(read_adapters(json.dumps({"A": entry}).encode(), kinds), kinds))
        return Phone(callers[-1])

    yield dial
    for caller in callers:
        await caller.close()


@pytest.fixture
async def serve():
    backends = []

    async def serve(tls=None):
        backends.append(Backend())
        await backends[-1].start(tls)
        return backends[-1]

    yield serve
    for backend in backends:
        await backend.stop()


@pytest.fixture
async def backend(serve):
    return await serve()


@pytest.fixture
def http(dial, backend):
    return lambda **entry: dial(**{"kind": "http", "base_url": backend.url} | entry)


@pytest.fixture
def closed_port():
    """Ours for the length of the test, with nothing listening."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def silent_port():
    """Takes connections, and never says a word."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.fixture(scope="session")
def database_url(postgres_url):
    with psycopg.connect(postgres_url, autocommit=True) as server:
        server.execute("CREATE DATABASE adapters")
    return urlsplit(postgres_url)._replace(path="/adapters").geturl()


@pytest.fixture
def database(database_url):
    """A connection to an `orders` table that has one row."""
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("""
            DROP SCHEMA public CASCADE;
            CREATE SCHEMA public;
            CREATE TABLE orders (id serial PRIMARY KEY, item text UNIQUE, price numeric);
            INSERT INTO orders (item, price) VALUES ('tea', 2.5);
        """)
        yield connection


@pytest.fixture
def sql(dial, database, database_url):
    return lambda **entry: dial(**{"kind": "sql", "url": database_url} | entry)
