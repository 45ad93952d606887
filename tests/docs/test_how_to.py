"""The three how-to pages in turn, as they are written, but for their ports and httpbin."""

import asyncio
import os
import re

from tests.docs.pages import ROOT, follow
from tests.servers.backend import Answer
from tests.servers.postgres import empty_database, programs
from tests.servers.processes import COMMAND, Dev, environment

PAGES = ("for-services", "for-operators", "for-auditors")
HTTPBIN = re.compile(r"(?m)^(python3 -m venv )?httpbin\b.*")
DEV = re.compile(r"```sh\ntracewalk dev (.*)\n```")
MEANT_TO_FAIL = "tracewalk audit verify forged.jsonl"


async def test_a_flow_is_built_broken_resumed_and_audited(
    tmp_path, backend, postgres_url, temporal_address
):
    backend.script("anything", Answer({"json": {"amount": 120}}))
    text = "\n".join((ROOT / f"docs/{page}.md").read_text() for page in PAGES)
    text = HTTPBIN.sub("", text).replace("http://127.0.0.1:8001", backend.url)
    before, flags, after = DEV.split(text.replace(MEANT_TO_FAIL, f"! {MEANT_TO_FAIL}"))
    env = {
        "PATH": os.pathsep.join([str(COMMAND.parent), str(await programs()), os.environ["PATH"]]),
        "SHOP_DB_URL": await empty_database(postgres_url),
        "TRACEWALK_TEMPORAL_ADDRESS": temporal_address,
        "TRACEWALK_TASK_QUEUE": "how-to",
    }
    await asyncio.to_thread(follow, before, environment(env), tmp_path)
    async with Dev(tmp_path, *flags.split(), env=env) as dev:
        after = after.replace("http://127.0.0.1:8080", dev.url)
        env["TRACEWALK_URL"] = dev.url
        printed = await asyncio.to_thread(follow, after, environment(env), tmp_path)
    assert re.findall(r"HTTP/1.1 (\d+)", printed) == ["201", "201", "402", "502", "502", "502"]
    assert [charge.body["amount"] for charge in backend.arrivals] == [120, 50, 50, 50]
