"""Servers that the whole suite shares, and the settings of its property tests."""

import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.servers.backend import ScriptedBackend
from tests.servers.postgres import Postgres
from tests.servers.product import running_product
from tests.servers.temporal import headless_temporal

# The same examples on every run, and no verdict that depends on how busy the machine is.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Or each full collection would walk every module, and stall the servers in this process."""
    gc.freeze()


@pytest.fixture(scope="session")
async def temporal_address(tmp_path_factory):
    async with headless_temporal(tmp_path_factory.mktemp("temporal")) as server:
        yield server.address


@pytest.fixture(scope="session")
async def postgres_url():
    async with Postgres() as server:
        yield server.url


@pytest.fixture
async def backend():
    async with ScriptedBackend() as server:
        yield server


@pytest.fixture
def adapters(backend):
    return {"Backend": {"kind": "http", "base_url": backend.url}}


@pytest.fixture
async def product(temporal_address, tmp_path, adapters):
    async with running_product(temporal_address, tmp_path, adapters) as running:
        yield running
