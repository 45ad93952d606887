"""Tracewalk beside hand-written Temporal and DBOS: `python -m benchmarks.compare`.

The contenders take turns within each round, so that a drift in the machine reaches them all.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import dataclass

import uvloop

from benchmarks.flows import SHARED_WORK
from benchmarks.load import CALLERS, call, load, session
from benchmarks.stage import cpu_seconds, memory_mb, stage
from benchmarks.tables import print_table, spread
from tests.waiting import until


@dataclass
class Contender:
    name: str
    url: str
    """With `{work}` where the name of the work goes."""
    pid: int


async def line_up(servers):
    contenders = []
    for mode in ("express", "standard"):
        for work, definition in SHARED_WORK.items():
            await servers.api.publish(definition() | {"mode": mode}, f"{work}-{mode}")
        url = f"{servers.api.url}/v1/flows/{{work}}-{mode}/runs"
        contenders.append(Contender(f"Tracewalk, {mode}", url, servers.tracewalk.pid))
    for name, module, store in (
        ("Hand-written Temporal", "temporal_app", servers.temporal.address),
        ("DBOS", "dbos_app", servers.postgres.url),
    ):
        url, pid = await servers.launch(f"benchmarks.peers.{module}", servers.backend_url, store)
        contenders.append(Contender(name, f"{url}/{{work}}", pid))
    return contenders


async def measure(servers, http, contender, work, seconds):
    """One turn. Tracewalk's is not over until every run of it is in the archive."""
    url = contender.url.format(work=work)
    archived = await servers.archived_runs()

    async def archive_has(runs):
        async def is_there():
            return contender.pid != servers.tracewalk.pid or await servers.archived_runs() >= runs

        await until(is_there, "the archive")

    alone = await load(http, url, 1, seconds / 2)
    await archive_has(archived + alone.runs)
    cpu, own_cpu = cpu_seconds(), cpu_seconds(contender.pid)
    busy = await load(http, url, CALLERS, seconds)
    answered = time.perf_counter()
    await archive_has(archived + alone.runs + busy.runs)
    return {
        "runs/s": busy.runs / busy.seconds,
        "p50 ms": alone.percentile(50),
        "p99 ms": alone.percentile(99),
        "p99 ms, loaded": busy.percentile(99),
        "CPU ms a run": (cpu_seconds() - cpu) * 1000 / busy.runs,
        "of that, own": (cpu_seconds(contender.pid) - own_cpu) * 1000 / busy.runs,
        "archive lag s": time.perf_counter() - answered,
    }


async def compare(servers, http, contenders, work, options):
    firsts = [await call(http, contender.url.format(work=work)) for contender in contenders]
    assert all(answer == firsts[0][0] for answer, _ in firsts), "The contenders disagree."
    turns = defaultdict(list)
    for contender in contenders:
        await measure(servers, http, contender, work, 1)  # To warm up.
    for shift in range(options.rounds):
        for place in range(len(contenders)):
            contender = contenders[(place + shift) % len(contenders)]
            turns[contender.name].append(
                await measure(servers, http, contender, work, options.seconds)
            )
    return [
        summary(contender, turns[contender.name])
        | {"events": await servers.history_events(request_id) if request_id else None}
        for contender, (_, request_id) in zip(contenders, firsts, strict=True)
    ]


def summary(contender, turns):
    row = {"": contender.name}
    for column in turns[0]:
        row[column] = spread([turn[column] for turn in turns])
    if not contender.name.startswith("Tracewalk"):
        row["archive lag s"] = None
    return row | {"MB": memory_mb(contender.pid)}


async def main(options):
    async with stage() as servers, session() as http:
        contenders = [it for it in await line_up(servers) if options.only in it.name]
        for work in options.work:
            print_table(work, await compare(servers, http, contenders, work, options))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=SHARED_WORK, default=SHARED_WORK)
    parser.add_argument("--only", default="", help="contenders whose name holds this")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=4)
    uvloop.run(main(parser.parse_args()))
