"""The README and the quickstart, run as they are written, but for their port."""

import asyncio
import re
import signal

import pytest

from tests.docs.pages import ROOT, follow
from tests.servers.processes import environment, free_ports, port_flags
from tests.waiting import until
from tracewalk.dev.tether import TetheredProcess


@pytest.fixture(scope="module")
async def address(tmp_path_factory):
    """Of `make run`, which both pages leave running in a terminal of its own."""
    folder, ports = tmp_path_factory.mktemp("run"), free_ports()
    flags = " ".join([*port_flags(ports), f"--data-dir={folder / 'data'}"])
    log = folder / "log"
    with (
        log.open("wb") as output,
        TetheredProcess(
            ["make", "run", f"ARGS={flags}"],
            log=output,
            stop_signal=signal.SIGKILL,
            cwd=ROOT,
            env=environment(),
        ) as server,
    ):
        await until(lambda: "Tracewalk is ready" in log.read_text() or not server.running)
        assert server.running, log.read_text()
        yield f"127.0.0.1:{ports['--port']}"


@pytest.fixture
def followed(address, tmp_path):
    async def followed(page):
        text = (ROOT / page).read_text().replace("127.0.0.1:8080", address)
        assert re.search(r"(?m)^make run\b", text)
        # One is up already, and the other is what runs this test.
        text = re.sub(r"(?m)^make (run|test)\b.*", "", text)
        env = environment({"TRACEWALK_URL": f"http://{address}", "TMPDIR": tmp_path})
        return await asyncio.to_thread(follow, text, env)

    return followed


async def test_the_readme_calls_each_branch_of_its_example(followed):
    premium, standard = (await followed("README.md")).split("HTTP/1.1 200 OK")[1:]
    assert re.search(r'(?s)x-request-id: .*"perks":', premium)
    assert re.search(r'(?s)x-request-id: .*"offer":', standard)


async def test_the_quickstart_prints_what_it_shows(followed):
    assert "greet: published as version 1" in await followed("docs/quickstart.md")


@pytest.mark.parametrize("page", ["```sh\nfalse\ntrue\n```", "```sh\necho a\n```\n```text\nb\n```"])
def test_a_page_fails_if_a_command_does_or_prints_something_else(page):
    with pytest.raises(AssertionError):
        follow(page, environment())
