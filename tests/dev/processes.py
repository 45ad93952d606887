"""See what a process group still has running."""

import asyncio
import subprocess


def members(group):
    listing = subprocess.check_output(["ps", "-A", "-o", "pid=,pgid=,stat="], text=True)
    rows = map(str.split, listing.splitlines())
    return [int(pid) for pid, pgid, state in rows if int(pgid) == group and state[0] != "Z"]


async def until_gone(group):
    async with asyncio.timeout(30):
        while members(group):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
