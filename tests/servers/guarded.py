"""The product with sign-in, wired as `tracewalk serve` wires it, in the test's own process."""

import json
import uuid
from contextlib import AsyncExitStack, asynccontextmanager

from activities.adapter_file import read_adapters
from api.access.keys import Grant, create_key, revoke_keys
from api.access.roles import Role
from tests.servers.api_client import ApiClient
from tests.servers.ports import free_port
from tracewalk import wiring
from tracewalk.access import read_credentials
from tracewalk.dev.ports import claim
from tracewalk.plugins import load_plugins
from tracewalk.settings import Settings


class Guarded:
    def __init__(self, url, services, stack):
        self.url = url
        self.services = services
        self._stack = stack

    async def key(self, name, *roles, flows=(), expires_at=None):
        grant = Grant(name, [*map(Role, roles)], [*flows], expires_at)
        return await self.services.database.write(lambda it: create_key(it, grant, "test"))

    async def revoke(self, name):
        await self.services.database.write(lambda it: revoke_keys(it, name, "test"))

    async def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else None
        return await self._stack.enter_async_context(ApiClient(self.url, headers))

    async def caller(self, name, *roles, flows=()):
        return await self.client(await self.key(name, *roles, flows=flows))


@asynccontextmanager
async def guarded_product(temporal_address, data_dir, adapters, **settings):
    """Its `admin` is a client with that role."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    usual = {"task_queue": f"test-{uuid.uuid4().hex}", "drain_seconds": 0, "public_url": url}
    settings = Settings(temporal_address=temporal_address, data_dir=data_dir, **usual | settings)
    configs = read_adapters(json.dumps(adapters).encode(), load_plugins())
    async with AsyncExitStack() as stack:
        services = await stack.enter_async_context(wiring.open_services(settings, configs))
        product = Guarded(url, services, stack)
        product.admin = await product.caller("root", "admin")
        services.credentials = await read_credentials(settings, services.database)
        await stack.enter_async_context(wiring.working(settings, services, configs))
        listener = stack.enter_context(claim(port, "--port"))
        await stack.enter_async_context(wiring.serving(services, listener))
        yield product
