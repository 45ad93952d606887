import pytest

from tests.api.conftest import database_url, stored
from tests.callbacks.receiving import with_shop
from tests.cli.conftest import client

__all__ = ["client", "database_url", "stored"]


@pytest.fixture
def sending():
    """What the adapter's `callbacks` has besides its secret."""
    return {}


@pytest.fixture
def adapters(backend, sending):
    return with_shop(backend, **sending)
