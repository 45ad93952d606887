from tests.api.conftest import database_url, stored
from tests.cli.conftest import client

__all__ = ["client", "database_url", "stored"]
