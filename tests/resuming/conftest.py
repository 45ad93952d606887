from tests.api.conftest import database_url, stored
from tests.cli.conftest import client

__all__ = ["client", "database_url", "stored"]


def pytest_addoption(parser):
    parser.addoption("--outage-runs", type=int, default=12, help="orders in the outage test")
