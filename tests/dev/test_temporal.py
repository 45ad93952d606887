import asyncio
import os
import signal
import sys
from pathlib import Path

import aiohttp
import pytest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.common import SearchAttributeKey, SearchAttributePair, TypedSearchAttributes

from tests.dev.processes import members, until_gone
from tests.servers.ports import free_port
from tests.servers.temporal import headless_temporal, temporal_binary
from tracewalk.dev.ports import claim
from tracewalk.dev.temporal import find_temporal, temporal_server
from tracewalk.errors import CommandError

# Starts a run when it is told to stop, as a worker that is draining still talks to its server.
OWNER = """
import asyncio, signal, sys
from pathlib import Path
from temporalio.client import Client
from tests.servers.temporal import headless_temporal

async def main():
    stopping = asyncio.Event()
    for number in signal.SIGINT, signal.SIGTERM:
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    async with headless_temporal(Path(sys.argv[1]), int(sys.argv[2])) as server:
        client = await Client.connect(server.address)
        await client.start_workflow("Flow", id="early", task_queue="idle")
        print(server.pid, flush=True)
        await stopping.wait()
        await asyncio.sleep(0.3)
        await client.start_workflow("Flow", id="late", task_queue="idle")

asyncio.run(main())
"""


async def start_owner(data_dir, port):
    owner = await asyncio.create_subprocess_exec(
        *[sys.executable, "-c", OWNER, data_dir, str(port)],
        cwd=Path(__file__).parents[2],
        stdout=asyncio.subprocess.PIPE,
        start_new_session=True,
    )
    return owner, int(await owner.stdout.readline())


def serve(binary, data_dir, **options):
    defaults = {"port": free_port(), "ui_port": None, "search_attributes": {}}
    return temporal_server(binary, data_dir=data_dir, **defaults | options)


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return path


async def describe(server, workflow_id):
    client = await Client.connect(server.address)
    return await client.get_workflow_handle(workflow_id).describe()


async def namespace_in_ui(server):
    async with aiohttp.request("GET", f"{server.ui_url}/api/v1/namespaces/default") as response:
        return (await response.json()).get("namespaceInfo")


async def test_the_setting_comes_before_path(tmp_path, monkeypatch):
    on_path, configured = program(tmp_path / "temporal", ""), program(tmp_path / "other", "")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert await find_temporal(None) == on_path
    assert await find_temporal(configured) == configured


async def test_a_setting_that_names_no_program_is_refused(tmp_path):
    with pytest.raises(CommandError, match=r"TRACEWALK_TEMPORAL_BINARY is .*missing"):
        await find_temporal(tmp_path / "missing")


async def test_the_ui_shows_the_default_namespace(tmp_path):
    async with serve(await temporal_binary(), tmp_path, ui_port=free_port()) as server:
        async with asyncio.timeout(30):  # The UI reaches the server a second after it is up.
            while not (namespace := await namespace_in_ui(server)):  # noqa: ASYNC110
                await asyncio.sleep(0.1)
        assert namespace["name"] == "default"


async def test_stopping_leaves_no_process(tmp_path):
    async with headless_temporal(tmp_path / "odd ?#% name") as server:
        assert server.pid in members(server.pid)
    await until_gone(server.pid)


async def test_an_existing_folder_gains_new_search_attributes(tmp_path):
    binary, key = await temporal_binary(), SearchAttributeKey.for_keyword("Added")
    async with serve(binary, tmp_path):
        pass
    async with serve(binary, tmp_path, search_attributes={"Added": "Keyword"}) as server:
        client = await Client.connect(server.address)
        attributes = TypedSearchAttributes([SearchAttributePair(key, "x")])
        await client.start_workflow("Flow", id="a", task_queue="idle", search_attributes=attributes)
        assert (await describe(server, "a")).typed_search_attributes[key] == "x"


async def test_a_killed_owner_takes_its_server_along_and_a_restart_has_its_runs(tmp_path):
    port = free_port()
    owner, pid = await start_owner(tmp_path, port)
    owner.kill()
    async with headless_temporal(tmp_path, port) as server:
        assert (await describe(server, "early")).status == WorkflowExecutionStatus.RUNNING
    await owner.wait()
    await until_gone(pid)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
async def test_a_signal_to_the_owners_group_spares_the_server_until_it_is_done(tmp_path, number):
    owner, pid = await start_owner(tmp_path, free_port())
    os.killpg(owner.pid, number)
    assert await owner.wait() == 0
    await until_gone(pid)


async def test_wait_returns_when_the_server_dies(tmp_path):
    async with headless_temporal(tmp_path) as server:
        waiting = asyncio.create_task(server.wait())
        await asyncio.sleep(0)
        assert not waiting.done()
        os.kill(server.pid, signal.SIGKILL)
        await asyncio.wait_for(waiting, 30)
    await until_gone(server.pid)


async def test_a_second_server_on_one_folder_is_refused(tmp_path):
    async with headless_temporal(tmp_path) as first:
        with pytest.raises(CommandError, match=r"Another .* is using .*--data-dir"):
            await headless_temporal(tmp_path).__aenter__()
        assert first.running


@pytest.mark.parametrize(
    ("option", "flag"), [("port", "--temporal-port"), ("ui_port", "--ui-port")]
)
async def test_a_taken_port_is_named(tmp_path, option, flag):
    port = free_port()
    with claim(port, flag), pytest.raises(CommandError, match=f"{port} is in use.*{flag}"):
        await serve(await temporal_binary(), tmp_path, **{option: port}).__aenter__()


async def test_a_server_that_dies_in_its_first_start_is_quoted_and_spoils_nothing(tmp_path):
    broken = program(tmp_path / "broken", "echo half > temporal.db; echo out of disk >&2; exit 1")
    with pytest.raises(CommandError, match=r"(?s)stopped while starting.*out of disk"):
        await serve(broken, tmp_path).__aenter__()
    async with headless_temporal(tmp_path) as server:
        assert server.running


async def test_a_failed_restart_keeps_the_runs(tmp_path):
    async with headless_temporal(tmp_path) as server:
        client = await Client.connect(server.address)
        await client.start_workflow("Flow", id="kept", task_queue="idle")
    with pytest.raises(CommandError, match="stopped while starting"):
        await serve(program(tmp_path / "broken", "exit 1"), tmp_path).__aenter__()
    async with headless_temporal(tmp_path) as server:
        assert (await describe(server, "kept")).status == WorkflowExecutionStatus.RUNNING
