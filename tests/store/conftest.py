import contextlib

import pytest

from api.store.database import Database
from tests.api.conftest import database_url

__all__ = ["database_url"]


@pytest.fixture
def database(database_url, tmp_path):
    with contextlib.closing(Database(database_url or tmp_path / "test.db")) as opened:
        yield opened
