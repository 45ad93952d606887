from tests.api.conftest import database_url, stored

__all__ = ["database_url", "stored"]
