import pytest

from tests.servers.guarded import guarded_product


@pytest.fixture(scope="package")
async def guarded(temporal_address, tmp_path_factory):
    adapters = {"Secret": {"kind": "activity", "task_queue": "nowhere"}}
    folder = tmp_path_factory.mktemp("contracts")
    async with guarded_product(temporal_address, folder, adapters) as product:
        yield product
