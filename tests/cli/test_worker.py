"""`tracewalk worker`, as a process. tests/faults stops and kills it."""

import socket

import pytest

from tests.api.replies import ECHO
from tests.servers.processes import Server, tracewalk
from tests.servers.product import running_product


@pytest.fixture
def refusal(tmp_path, adapters_file):
    async def run(**env):
        usual = {"TRACEWALK_ADAPTERS": adapters_file, "TRACEWALK_DATA_DIR": tmp_path}
        done = await tracewalk("worker", cwd=tmp_path, env=usual | env)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr, done.stderr
        return done.stderr

    return run


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


async def test_it_runs_flows_for_an_api_that_has_no_worker(
    temporal_address, tmp_path, adapters, adapters_file
):
    large = "x" * 3_000_000
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as api:
        env = {
            "TRACEWALK_TEMPORAL_ADDRESS": temporal_address,
            "TRACEWALK_TASK_QUEUE": api.settings.task_queue,
        }
        request_id = await api.start(ECHO, large)
        flags = ["--adapters", adapters_file, "--data-dir", tmp_path]
        async with Server(tmp_path, "worker", *flags, env=env) as worker:
            await api.ended(request_id)
            worker.terminate()
            assert await worker.exit_code() == 0
        assert (await api.get(f"/v1/runs/{request_id}"))["result"] == large


async def test_it_will_not_start_without_adapters(refusal):
    assert "Give --adapters" in await refusal(TRACEWALK_ADAPTERS="")


async def test_it_will_not_start_in_a_folder_that_no_api_uses(refusal, temporal_address):
    assert "must share the API's" in await refusal(TRACEWALK_TEMPORAL_ADDRESS=temporal_address)


async def test_it_names_a_temporal_server_that_is_not_given_or_not_there(
    refusal, tmp_path, closed_port
):
    (tmp_path / "tracewalk.db").touch()
    address = f"127.0.0.1:{closed_port}"
    assert "Set TRACEWALK_TEMPORAL_ADDRESS" in await refusal()
    assert f"Cannot reach Temporal at {address}" in await refusal(
        TRACEWALK_TEMPORAL_ADDRESS=address
    )


async def test_it_names_a_database_that_is_not_there_but_not_its_password(refusal, closed_port):
    told = await refusal(
        TRACEWALK_DATABASE_URL=f"postgresql://me:hunter2@127.0.0.1:{closed_port}/x"
    )
    assert "Cannot reach the database" in told
    assert "hunter2" not in told
