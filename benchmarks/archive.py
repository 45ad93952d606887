"""Times reads of a large archive on PostgreSQL: `python -m benchmarks.archive --runs 1000000`.

It needs about 10 GB of temporary space for each million runs.
"""

import argparse
import asyncio
import contextlib
import random
import statistics
import subprocess
import time
from datetime import UTC, datetime, timedelta

import psutil
import uvloop

from api.audit.keys import KeyFile
from api.store.database import Database
from benchmarks.archive_seed import ORIGINAL_KEY, Original, request_id_of, seed
from benchmarks.stage import memory_mb, stage
from benchmarks.tables import print_table
from tests.flows import decision, flow, node, predicate
from tests.servers.processes import COMMAND, environment
from tracewalk.settings import Settings

RARE = 60
"""So many runs have the rare values. They are the oldest, where a scan would find them last."""
REPEATS = 50


def gateway(name, version):
    """Its decision and its guard are named after it, so that a rare flow has rare ones."""
    return flow(
        f"req -> {name}_guard -> crm -> {name}.yes -> perks -> m -> res",
        "crm -> m",
        f"{name}_guard -> orders -> m",
        f"{name}_guard -> stock -> m",
        settings={"business_key": "{{ request.body.order }}", "description": f"No. {version}"},
        **{
            name: decision("tier", "eq", "premium"),
            f"{name}_guard": node("util.guard", **predicate("amount", "lt", 100)),
        },
    )


async def run_originals(api, name, version, *bodies):
    await api.publish(gateway(name, version), name)
    return [(await api.call({"order": ORIGINAL_KEY} | body, name)).request_id for body in bodies]


async def choose_originals(api, database):
    """Gives the original for each run's number. One in twenty fails."""
    yes, no = {"amount": 1, "tier": "premium"}, {"amount": 1, "tier": "standard"}
    bodies = [*10 * [yes], *9 * [no], {"amount": 500}]
    ids = [it for name in "abcde" for it in await run_originals(api, name, 1, *bodies)]
    await run_originals(api, "rare", 1)
    rare_ids = await run_originals(api, "rare", 2, no, {})
    await api.get("/v1/audit/checkpoint")
    common, rare = await database.read(
        lambda session: [[Original(session, it) for it in some] for some in (ids, rare_ids)]
    )
    return lambda number: rare[number % 2] if number < RARE else common[number * 37 % len(common)]


def searches(size):
    middle = (datetime.now(UTC) - timedelta(seconds=10 * size)).isoformat()
    return [
        {},
        {"until": middle},
        *({"flow": it} for it in ("a", "rare")),
        *({"version": it} for it in (1, 2)),
        {"flow": "a", "version": 1, "until": middle},
        *({"status": it} for it in ("ok", "failed", "terminated")),
        *({"flow": it, "status": "failed"} for it in ("a", "rare")),
        *({"failed_node": it} for it in ("a_guard", "rare_guard")),
        *({"error_code": it} for it in ("guard_failed", "context_miss")),
        *({"branch": it} for it in ("a:no", "rare:no")),
        {"flow": "a", "branch": "a:no", "status": "ok"},
        {"business_key": f"order-{size // 2}"},
        {"business_key": f"order-{size // 2}", "branch": "a:no"},
    ]


async def timed(api, requests):
    times = []
    for path, query in requests:
        began = time.perf_counter()
        reply = await api.send("GET", path, params=query)
        times.append((time.perf_counter() - began) * 1000)
        assert reply.status == 200, reply.body
    return {"p50 ms": statistics.median(times), "slowest ms": max(times)}, reply.json


async def time_overlays(api, size):
    numbers = random.Random(1).choices(range(size), k=500)
    requests = [(f"/v1/runs/{request_id_of(number)}/overlay", {}) for number in numbers]
    print_table(f"Overlays among {size} runs", [(await timed(api, requests))[0]])


async def time_pages(api, path, queries):
    rows = []
    for query in queries:
        figures, page = await timed(api, REPEATS * [(path, query)])
        found = len(page[path.rpartition("/")[2]])
        name = " ".join(f"{key}={str(value)[:16]}" for key, value in query.items())
        rows.append({"filter": name or "none", "rows": found} | figures)
    print_table(f"First pages of {path}", rows)


async def watched(servers, *arguments):
    """Runs an audit command. Gives its seconds, its peak memory and the server's meanwhile."""
    env = environment({"TRACEWALK_URL": servers.tracewalk.url})
    began, command_mb, server_mb = time.perf_counter(), 0.0, 0.0
    process = psutil.Popen([COMMAND, "audit", *arguments], env=env, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            command_mb = max(command_mb, memory_mb(process.pid))
        server_mb = max(server_mb, memory_mb(servers.tracewalk.pid))
        await asyncio.sleep(0.05)
    assert process.returncode == 0, arguments
    return time.perf_counter() - began, command_mb, server_mb


async def export_and_verify(servers, size):
    log, key = servers.folder / "log.jsonl", servers.folder / "key.pem"
    key.write_bytes((await servers.api.send("GET", "/v1/audit/key")).body)
    log.unlink(missing_ok=True)
    export = await watched(servers, "export", "-o", log)
    backdated = f"--excuse-until={datetime.now(UTC).isoformat()}"  # As the seeded runs are.
    verify = await watched(servers, "verify", log, "--key", key, backdated)
    row = {"runs": size, "file MB": log.stat().st_size / 1e6}
    row |= dict(zip(("export s", "export peak MB", "server peak MB"), export, strict=True))
    row |= {"verify s": verify[0], "verify peak MB": verify[1]}
    one = await servers.api.send("GET", "/v1/audit/export", params={"request_id": request_id_of(0)})
    return row | {"one run KB": len(one.body) / 1e3}


async def main(size):
    async with stage() as servers:
        with contextlib.closing(Database(servers.postgres.url)) as database:
            original_of = await choose_originals(servers.api, database)
            keys = KeyFile(servers.folder / Settings().audit_key_file).read()
            exports = []
            for numbers in (range(size // 10), range(size // 10, size)):
                await asyncio.to_thread(seed, database.engine, keys, original_of, numbers, size)
                exports.append(await export_and_verify(servers, numbers.stop))
        print_table("Export and verify", exports)
        await time_overlays(servers.api, size)
        await time_pages(servers.api, "/v1/runs", searches(size))
        of_events = [{"kind": "publish"}, {"actor": "nobody"}, {"request_id": request_id_of(9)}]
        await time_pages(servers.api, "/v1/audit/events", searches(size) + of_events)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1_000_000)
    uvloop.run(main(parser.parse_args().runs))
