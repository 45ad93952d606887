"""`tracewalk serve`: the API for production, with a worker inside so that runs start eagerly."""

from contextlib import AsyncExitStack

from tracewalk import wiring
from tracewalk.access import read_credentials
from tracewalk.definitions import load_adapters
from tracewalk.dev.ports import claim
from tracewalk.errors import CommandError
from tracewalk.namespace import check_namespace
from tracewalk.process import forever
from tracewalk.settings import Settings

_REQUIRED = {
    "database_url": "the postgresql:// URL that every server and worker shares",
    "audit_key": "the file of the key that signs the log; `tracewalk audit rotate-key` makes it",
    "adapters": "the adapters file",
    "temporal_address": "a Temporal server's host:port",
}


async def run_server(settings: Settings, host: str, port: int) -> None:
    _check_required(settings)
    adapters = load_adapters(settings.adapters)
    async with AsyncExitStack() as stack:
        opening = wiring.open_services(settings, adapters, migrates=False)
        services = await stack.enter_async_context(opening)
        services.credentials = await read_credentials(settings, services.database)
        wiring.check_audit_key(services.audit_key)  # Before the worker takes any work.
        await check_namespace(services.runs.client)
        await stack.enter_async_context(wiring.working(settings, services, adapters))
        # Only now, so that a load balancer is refused rather than kept waiting.
        listener = stack.enter_context(claim(port, "--port", host))
        await stack.enter_async_context(wiring.serving(services, listener))
        print(f"Tracewalk is ready, on {host} port {port}.", flush=True)
        await forever()


def _check_required(settings: Settings) -> None:
    if missing := [name for name in _REQUIRED if getattr(settings, name) is None]:
        lines = (f"Set TRACEWALK_{name.upper()} to {_REQUIRED[name]}." for name in missing)
        raise CommandError("\n".join(lines))
