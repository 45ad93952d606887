import pytest

from tests.servers.backend import ScriptedBackend
from tests.servers.guarded import guarded_product
from tests.servers.identity_provider import IdentityProvider


@pytest.fixture(scope="module")
async def backend():
    async with ScriptedBackend() as server:
        yield server


@pytest.fixture(scope="module")
async def provider():
    async with IdentityProvider() as server:
        yield server


@pytest.fixture(scope="module")
def settings(provider):
    return provider.settings


@pytest.fixture(scope="module")
async def guarded(temporal_address, tmp_path_factory, backend, settings):
    adapters = {"Backend": {"kind": "http", "base_url": backend.url}}
    folder = tmp_path_factory.mktemp("guarded")
    async with guarded_product(temporal_address, folder, adapters, **settings) as product:
        yield product
