from unittest.mock import patch

import pytest

from tests.api.conftest import database_url, stored
from tests.servers.temporal import headless_temporal
from tracewalk.dev.temporal_tuning import SINGLE_USER_CONFIG

__all__ = ["database_url", "stored"]

# Temporal deletes a history only once its queues have checked in, by default every 30 seconds.
_QUICK_TO_DELETE = {
    "history.transferProcessorUpdateAckInterval": "200ms",
    "history.visibilityProcessorUpdateAckInterval": "200ms",
}


@pytest.fixture(scope="package")
async def temporal_address(tmp_path_factory):
    with patch.dict(SINGLE_USER_CONFIG, _QUICK_TO_DELETE):
        async with headless_temporal(tmp_path_factory.mktemp("temporal")) as server:
            yield server.address
