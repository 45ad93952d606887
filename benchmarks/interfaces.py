"""Each route and command, on small and large inputs: `python -m benchmarks.interfaces`."""

import itertools
import subprocess
from collections import defaultdict

import uvloop

from benchmarks import flows
from benchmarks.load import median_ms
from benchmarks.stage import stage
from benchmarks.tables import print_table
from dagdefs.writing import write_yaml
from tests.servers.processes import Dev, tracewalk

TIMES = 5
SIZES = {
    "10 nodes, 1 KB results": lambda: flows.fan_out(7, {"args": {"query": {"bytes": 1_000}}}),
    "10 nodes, 1 MB results": lambda: flows.fan_out(7, {"args": {"query": {"bytes": 1_000_000}}}),
    "1 000 nodes, 1 KB results": lambda: flows.fan_out(997, {"args": {"query": {"bytes": 1_000}}}),
}


def routes(api, definition, request_id):
    edits = itertools.count()

    async def get(path):
        reply = await api.send("GET", path)
        assert reply.status == 200, reply.body

    async def run():
        reply = await api.call()
        assert reply.status == 200, reply.body

    reads = {
        "fetch a flow": "/v1/flows/example",
        "list runs": "/v1/runs",
        "fetch a run": f"/v1/runs/{request_id}",
        "trace": f"/v1/runs/{request_id}/trace",
        "overlay": f"/v1/runs/{request_id}/overlay",
        "one node": f"/v1/runs/{request_id}/nodes/c1",
        "events": f"/v1/runs/{request_id}/events",
        "export one run": f"/v1/audit/export?request_id={request_id}",
    }
    return {
        "publish": lambda: api.publish(
            definition | {"description": f"Edit {next(edits)}"}, "edited"
        ),
        **{name: lambda path=path: get(path) for name, path in reads.items()},
        "run": run,
    }


def commands(servers, file, request_id):
    async def command(*arguments):
        env = {"TRACEWALK_URL": servers.api.url}
        done = await tracewalk(*arguments, env=env, stdout=subprocess.DEVNULL)
        assert done.returncode == 0, done.stderr

    async def publish():
        file.write_text(f"description: Edit {next(edits)}\n{unedited}")
        await command("publish", file)

    edits, unedited = itertools.count(), file.read_text()
    lines = [
        ("validate", file, f"--adapters={servers.folder / 'adapters.json'}"),
        ("runs",),
        ("trace", request_id),
        ("run", "example"),
    ]
    acts = {f"`tracewalk {line[0]}`": lambda line=line: command(*line) for line in lines}
    return acts | {"`tracewalk publish`": publish}


async def start_dev(folder):
    async with Dev(folder):
        pass


async def main():
    rows = defaultdict(dict)
    async with stage() as servers:
        for size, make in SIZES.items():
            definition = make() | {"mode": "express"}
            (file := servers.folder / "example.yaml").write_text(write_yaml(definition))
            await servers.api.publish(definition)
            request_id = (await servers.api.call()).request_id
            acts = routes(servers.api, definition, request_id) | commands(servers, file, request_id)
            for name, act in acts.items():
                await servers.archive_catches_up()
                rows[name][size] = await median_ms(act, TIMES)
        print_table("Median ms", [{"": name, **row} for name, row in rows.items()])
        ready = await median_ms(lambda: start_dev(servers.folder), TIMES)
        print(f"\n`tracewalk dev` is ready in {ready:.0f} ms.")


if __name__ == "__main__":
    uvloop.run(main())
