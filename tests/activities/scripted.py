"""An adapter kind as a plugin would write it, whose calls a test scripts."""

import asyncio

from activities.adapter import Adapter
from dagdefs.kinds.args import Args


class ScriptedArgs(Args):
    kind = "scripted"


def scripted(dial, script, **entry):
    class Scripted(Adapter):
        Args = ScriptedArgs

        async def call(self, call):
            return await script(call)

    return dial({"scripted": Scripted}, kind="scripted", **entry)


class Held:
    """A script whose calls wait until they are released."""

    def __init__(self):
        self.begun = []
        self.stopped = 0
        self.released = asyncio.Event()

    async def __call__(self, call):
        self.begun.append(call.node_id)
        try:
            await self.released.wait()
        except asyncio.CancelledError:
            self.stopped += 1
            raise
        return "done"


async def echo(call):
    if "error" in call.args:
        raise call.args["error"]
    return call.args.get("value")
