"""`tracewalk run`, `trace` and `cancel`."""

import asyncio
import json
import os
import re
import signal

import pytest

from tests.api.replies import ECHO, answering
from tests.cli.terminal import HOSTILE, is_harmless, on_a_terminal
from tests.flows import decision, flow, node, post, predicate
from tests.servers.backend import Answer
from tests.servers.processes import COMMAND, Dev, tracewalk, write_json

PAY = flow("req -> pay -> res", pay=post())
BRANCH = flow(
    "req -> crm -> d",
    "d.yes -> 特典 -> res",
    "d.no -> offer -> res",
    crm={"retry": {"attempts": 2, "backoff_ms": 50}},
    d=decision("tier", "eq", "gold"),
)


async def test_run_prints_the_answer_and_apart_from_it_the_id(client, product):
    await product.publish(ECHO)
    done = await client("run", "example", '{"n": 123456789012345678901234567890, "s": "é"}')
    assert done.returncode == 0
    assert json.loads(done.stdout) == {"n": 123456789012345678901234567890, "s": "é"}
    request_id = re.search(r"run (\S+): ok\n", done.stderr)[1]
    assert (await product.trace(request_id))["status"] == "ok"


async def test_a_body_comes_from_a_file_or_standard_input(client, product, tmp_path):
    await product.publish(ECHO)
    write_json(tmp_path / "body.json", "from a file")
    assert (await client("run", "example", "@body.json")).stdout == '"from a file"\n'
    assert (await client("run", "example", "-", input='"piped"')).stdout == '"piped"\n'


async def test_run_sends_its_headers_and_query_to_the_version_that_it_names(client, product):
    await product.publish(answering(["{{ request.headers.city }}", "{{ request.query }}"]))
    await product.publish(ECHO)
    flags = ["-H", "City: 東京", "-H", "city: a:b", "-q", "a=1&b=2", "-q", "a=é", "--version", 1]
    done = await client("run", "example", *flags)
    assert json.loads(done.stdout) == ["東京, a:b", {"a": ["1&b=2", "é"]}]


async def test_a_key_given_as_a_flag_or_as_a_header_acts_once(client, product, backend):
    await product.publish(PAY)
    for flags in (["--key", "ké"], ["-H", "Idempotency-Key: ké"]):
        assert (await client("run", "example", *flags)).stdout == '"pay"\n'
    assert backend.names == ["pay"]


async def test_run_names_a_slow_run_early_and_waits_for_its_end(client, product, backend):
    await product.publish(
        flow("req -> nap -> pay -> res", nap=node("util.delay", ms=1500), pay=post())
    )
    done = await client("run", "example")
    assert re.fullmatch(r"run (\S+): running\nrun \1: ok\n", done.stderr)
    assert (done.stdout, backend.names) == ('"pay"\n', ["pay"])


async def test_a_lost_answer_comes_with_the_key_that_takes_up_the_same_run(
    tmp_path, adapters_file, backend
):
    release = backend.hold("a")
    async with Dev(tmp_path, "--adapters", adapters_file) as dev:
        await dev.api.publish(flow("req -> a -> res"))
        running = asyncio.create_task(tracewalk("run", "example", "--url", dev.url))
        await backend.receives("a")
        await dev.kill()
        lost = await running
        release.set()
        await dev.start()
        key = re.search(r"--key (\S+)", lost.stderr)[1]
        resumed = await tracewalk("run", "example", "--url", dev.url, "--key", key, "--no-wait")
    assert (lost.returncode, resumed.returncode) == (1, 0)
    assert len({arrival.headers["Idempotency-Key"] for arrival in backend.arrivals}) == 1


async def test_ctrl_c_leaves_the_run_going_and_says_how_to_take_it_up(product):
    await product.publish(flow("req -> nap", nap=node("util.delay", ms=600_000)))
    process = await asyncio.create_subprocess_exec(
        *(COMMAND, "run", "example", "--key", "my key", "--url", product.url),
        stderr=asyncio.subprocess.PIPE,
        # A test run in the background would pass on that it ignores this signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    request_id = re.match(r"run (\S+): running", (await process.stderr.readline()).decode())[1]
    process.send_signal(signal.SIGINT)
    assert "--key 'my key'" in (await process.communicate())[1].decode()
    assert (process.returncode, (await product.trace(request_id))["status"]) == (130, "running")


async def test_a_failed_run_exits_with_1_and_names_its_node(client, product, backend):
    backend.script("pay", Answer(status=500))
    await product.publish(PAY)
    done = await client("run", "example")
    assert (done.returncode, done.stdout) == (1, "")
    assert "http_500 at pay:" in done.stderr


async def test_a_flows_own_redirect_is_an_answer_and_is_not_followed(client, product, backend):
    await product.publish(answering("moved", status=302, headers={"Location": backend.url}))
    done = await client("run", "example")
    assert (done.returncode, done.stdout, backend.names) == (0, '"moved"\n', [])


@pytest.mark.parametrize(
    ("arguments", "exit_code", "words"),
    [
        (["run", "ghost"], 1, "not_found: No flow is named `ghost`"),
        (["run", "example", "{"], 1, "invalid_json"),
        (["run", "example", "-H", "City"], 1, "--header takes name:value"),
        (["run", "example", "-H", "City: a\nb"], 1, "HTTP does not allow"),
        (["run", "example", "--version", "0"], 2, "version"),
        (["trace", "ghost"], 1, "not_found: No run"),
        (["cancel", "ghost"], 1, "not_found: No run"),
    ],
)
async def test_a_mistake_is_named(client, product, arguments, exit_code, words):
    await product.publish(ECHO)
    done = await client(*arguments)
    assert (done.returncode, done.stdout) == (exit_code, "")
    assert words in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("command", ["run", "trace", "cancel"])
async def test_another_servers_answer_is_not_taken_for_success(backend, command):
    done = await tracewalk(command, "example", "--url", backend.url)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("That is not Tracewalk's answer")


async def test_a_run_can_be_started_and_then_cancelled(client, product):
    await product.publish(flow("req -> nap", nap=node("util.delay", ms=600_000)))
    request_id = (await client("run", "example", "--no-wait")).stdout.strip()
    assert re.search(r"^nap +running", (await client("trace", request_id)).stdout, re.MULTILINE)
    assert (await client("cancel", request_id)).returncode == 0
    assert (await product.ended(request_id))["status"] == "cancelled"


async def test_trace_draws_each_node_with_its_attempts_and_why(client, product, backend):
    backend.script("crm", Answer(status=503), Answer())
    reply, trace = await product.run(BRANCH, {"tier": "basic"})
    title, _, _axis, *rows = (await client("trace", reply.request_id)).stdout.splitlines()
    drawn = {row.split()[0]: row for row in rows}
    assert title == f"example v1  ok  {reply.request_id}"
    assert list(drawn) == [node["node_id"] for node in trace["nodes"]]
    assert re.search("ok .*[▒─]█+ .* ms  Succeeded on attempt 2", drawn["crm"])
    assert drawn["crm"].rindex("█") <= drawn["offer"].index("█")
    assert drawn["特典"] == "特典   skipped    d took no, because tier was basic, not gold."
    assert json.loads((await client("trace", reply.request_id, "--json")).stdout) == trace


async def test_the_waterfall_fits_a_narrow_terminal(client, product):
    reply, _ = await product.run(BRANCH, {"tier": "one of several long words " * 3})
    shown = await on_a_terminal(client, "trace", reply.request_id, columns=60)
    assert max(map(len, shown.splitlines())) <= 60
    assert "not gold." in " ".join(shown.split())


async def test_a_runs_data_cannot_steer_the_terminal(client, product):
    guard = node("util.guard", **predicate("v", "eq", "x"), message="{{ input.v }}")
    failed, _ = await product.run(flow("req -> g", g=guard), {"v": HOSTILE})
    await product.publish(ECHO, "json")
    await product.publish(
        answering("{{ input.v }}", headers={"Content-Type": "text/plain"}), "text"
    )
    commands = [["run", name, json.dumps({"v": HOSTILE})] for name in ("example", "json", "text")]
    commands += [["trace", failed.request_id], ["trace", failed.request_id, "--json"]]
    for command in commands:
        shown = await on_a_terminal(client, *command)
        assert ("owned" in shown, is_harmless(shown)) == (True, True), command


async def test_a_pipe_gets_the_answer_exactly(client, product):
    await product.publish(ECHO, "json")
    await product.publish(answering("{{ input }}", headers={"Content-Type": "text/csv"}), "text")
    assert json.loads((await client("run", "json", json.dumps(HOSTILE))).stdout) == HOSTILE
    assert (await client("run", "text", json.dumps("a\tb\x1b"))).stdout == "a\tb\x1b"


async def test_a_closed_pipe_ends_a_command_quietly(client, product):
    reply, _ = await product.run(ECHO)
    reading, writing = os.pipe()
    os.close(reading)
    for flags in ([], ["--json"]):
        assert (await client("trace", reply.request_id, *flags, stdout=writing)).stderr == ""
    os.close(writing)
