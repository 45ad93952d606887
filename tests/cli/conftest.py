import functools

import pytest

from tests.servers.processes import tracewalk, write_json


@pytest.fixture
def adapters_file(tmp_path, adapters):
    return write_json(tmp_path / "adapters.json", adapters)


@pytest.fixture
def client(product, tmp_path):
    """Runs a client command against the product, in the test's folder."""
    return functools.partial(tracewalk, env={"TRACEWALK_URL": product.url}, cwd=tmp_path)
