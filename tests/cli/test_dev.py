"""`tracewalk dev`, as a process."""

import asyncio
import signal
import socket
import stat
import subprocess

import pytest

from tests.api.replies import AT_ONCE, ECHO, answering
from tests.cli.terminal import HOSTILE, is_harmless
from tests.dev.processes import until_gone
from tests.flows import flow, node, post
from tests.servers.api_client import ApiClient
from tests.servers.ports import free_port
from tests.servers.processes import Dev, free_ports, port_flags, tracewalk, write_json
from tests.servers.temporal import temporal_binary
from tracewalk.dev.temporal import temporal_server


async def refusal(folder, *flags, ports=None, env=None):
    done = await tracewalk("dev", *port_flags(ports or free_ports()), *flags, cwd=folder, env=env)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def temporal_of(dev):
    """The one process group that it has started."""
    listing = subprocess.check_output(["ps", "-A", "-o", "ppid=,pgid="], text=True)
    rows = [tuple(map(int, row.split())) for row in listing.splitlines()]
    [group] = {group for parent, group in rows if parent == dev.pid != group}
    return group


async def test_it_prints_its_urls_and_each_one_answers(tmp_path):
    async with Dev(tmp_path) as dev:
        ui = f"http://127.0.0.1:{dev.ports['--ui-port']}"
        for place in (dev.url, ui, f"127.0.0.1:{dev.ports['--temporal-port']}"):
            assert place in dev.output
        reply = await dev.api.call({"id": "c-1"}, "customer-360")
        link = (await dev.api.get(f"/v1/runs/{reply.request_id}"))["temporal_url"]
        async with ApiClient(ui) as browser:
            assert (await browser.send("GET", link.removeprefix(ui))).status == 200
            shown = await browser.get(f"/api/v1/namespaces/default/workflows/{reply.request_id}")
    assert shown["workflowExecutionInfo"]["type"]["name"] == "Flow"


async def test_flows_keys_and_a_run_in_flight_survive_a_restart(tmp_path, adapters_file, backend):
    key = {"Idempotency-Key": "k"}
    nap = node("util.delay", ms=4000)
    async with Dev(tmp_path, "--adapters", adapters_file) as dev:
        await dev.api.publish(flow("req -> pay -> nap -> ship -> res", pay=post(), nap=nap))
        request_id = (await dev.api.call(headers=key | AT_ONCE)).request_id
        await dev.api.trace_when(request_id, lambda trace: trace.outcome("nap") == "running")
        await dev.kill()
        await dev.start()
        reply = await dev.api.call(headers=key)
    assert (reply.request_id, reply.json, backend.names) == (request_id, "ship", ["pay", "ship"])


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
async def test_a_stop_lets_a_call_finish_and_leaves_no_process(
    tmp_path, adapters_file, backend, stop
):
    release = backend.hold("pay")
    async with Dev(tmp_path, "--adapters", adapters_file) as dev:
        await dev.api.publish(flow("req -> pay -> res", pay=post()))
        caller = asyncio.create_task(dev.api.call())
        await backend.receives("pay")
        temporal = temporal_of(dev)
        dev.signal(stop)
        reply = await caller
        release.set()
        assert (reply.status, await dev.exit_code()) == (202, 0)
        await until_gone(temporal)
        assert "Traceback" not in dev.output
        await dev.start()
        assert (await dev.api.ended(reply.request_id)).attempts("pay") == [None]


async def test_a_second_ctrl_c_stops_it_at_once_and_leaves_no_process(
    tmp_path, adapters_file, backend
):
    backend.hold("pay")
    async with Dev(tmp_path, "--adapters", adapters_file) as dev:
        await dev.api.start(flow("req -> pay", pay=post(timeout_ms=600_000)))
        await backend.receives("pay")
        temporal = temporal_of(dev)
        dev.signal(signal.SIGINT)
        await dev.says("Stopping")
        dev.signal(signal.SIGINT)
        assert await dev.exit_code() == -signal.SIGINT
        await until_gone(temporal)


async def test_it_publishes_a_folder_and_keeps_to_its_own_code_and_its_users_eyes(
    tmp_path, adapters_file
):
    for shadow in ("api", "dagdefs", "activities", "workflows", "yaml", "demo_backends"):
        (tmp_path / f"{shadow}.py").write_text("raise SystemExit('imported from the folder')")
    log = node("util.log", message="{{ input }}")
    write_json(tmp_path / "flows/echo.json", flow("req -> log -> res", log=log))
    async with Dev(tmp_path, "--adapters", adapters_file, "--flows", "flows") as dev:
        assert [it["name"] for it in (await dev.api.get("/v1/flows"))["flows"]] == ["echo"]
        assert (await dev.api.call(HOSTILE * 20_000, "echo")).status == 200
        await dev.says("owned")
        assert is_harmless(dev.output)
    data = [tmp_path / ".tracewalk", *(tmp_path / ".tracewalk").rglob("*")]
    assert {"temporal.db", "tracewalk.db", "blobs"} <= {path.name for path in data}
    assert [path for path in data if stat.S_IMODE(path.stat().st_mode) & 0o077] == []


async def test_a_restart_leaves_an_edited_or_retired_example_alone(tmp_path):
    async with Dev(tmp_path) as dev:
        await dev.api.publish(answering("mine"), "checkout")
        await dev.api.send("DELETE", "/v1/flows/product-page")
        await dev.start()
        assert (await dev.api.call(name="checkout")).json == "mine"
        assert (await dev.api.get("/v1/flows/product-page"))["retired"] is True


@pytest.mark.parametrize("flag", ["--port", "--temporal-port", "--ui-port"])
async def test_a_taken_port_is_named_with_its_flag(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        told = await refusal(tmp_path, ports=free_ports() | {flag: port})
    assert f"Port {port} is in use. Choose another with {flag}." in told


async def test_a_bad_adapters_file_is_refused_by_line_before_anything_starts(tmp_path):
    (tmp_path / "adapters.yaml").write_text("A: {kind: activity, task_queue: q}\nB: {kind: ftp}\n")
    assert (await refusal(tmp_path, "--adapters", "adapters.yaml")).startswith("adapters.yaml:2: ")
    assert not (tmp_path / ".tracewalk").exists()


async def test_a_bad_flow_in_the_folder_is_refused_by_file(tmp_path, temporal_address):
    write_json(tmp_path / "flows/bad.json", ECHO | {"mode": "quick"})
    env = {"TRACEWALK_TEMPORAL_ADDRESS": temporal_address}
    assert "flows/bad.json:1: " in await refusal(tmp_path, "--flows", "flows", env=env)


async def test_a_data_folder_that_cannot_be_made_is_named(tmp_path, temporal_address):
    (tmp_path / "file").touch()
    env = {"TRACEWALK_TEMPORAL_ADDRESS": temporal_address}
    assert "Cannot keep data in file" in await refusal(tmp_path, "--data-dir", "file", env=env)


async def test_a_bad_setting_is_named_without_its_value(tmp_path):
    told = await refusal(tmp_path, env={"TRACEWALK_DATABASE_URL": "mysql://me:hunter2@127.0.0.1"})
    assert told.startswith("TRACEWALK_DATABASE_URL: ")
    assert "hunter2" not in told


async def test_a_namespace_that_temporal_lacks_is_named(tmp_path, temporal_address):
    env = {"TRACEWALK_TEMPORAL_ADDRESS": temporal_address, "TRACEWALK_TEMPORAL_NAMESPACE": "ghost"}
    assert "Temporal has no namespace `ghost`" in await refusal(tmp_path, env=env)


async def test_missing_search_attributes_come_with_a_command_that_adds_them(tmp_path):
    binary, port = await temporal_binary(), free_port()
    only_one = {"data_dir": tmp_path / "t", "search_attributes": {"FlowName": "Keyword"}}
    async with temporal_server(binary, port=port, ui_port=None, **only_one) as temporal:
        env = {"TRACEWALK_TEMPORAL_ADDRESS": temporal.address}
        _, *advice = (await refusal(tmp_path, env=env)).split("`")[-2].split()
        first, second = [(await tracewalk(*advice, env=env)).stdout for _ in range(2)]
        assert first == "Added FlowVersion, BusinessKey, FailedNode, ErrorCode, PendingApprovals.\n"
        assert second == "Every search attribute is there already.\n"
        async with Dev(tmp_path, env=env) as dev:
            assert (await dev.api.call({"id": "c-1"}, "customer-360")).status == 200
