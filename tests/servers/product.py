"""The API and a worker, wired as `tracewalk dev` wires them, in the test's own process."""

import json
import uuid
from contextlib import AsyncExitStack, asynccontextmanager

from activities.adapter_file import read_adapters
from tests.servers.api_client import ApiClient
from tests.servers.ports import free_port
from tracewalk import wiring
from tracewalk.dev.ports import claim
from tracewalk.plugins import load_plugins
from tracewalk.settings import Settings


class Product(ApiClient):
    settings: Settings
    services: object
    adapters: dict

    def worker(self):
        return wiring.working(self.settings, self.services, self.adapters)

    def handle(self, request_id):
        """The run, as Temporal's own client sees it."""
        return self.services.runs.client.get_workflow_handle(request_id)


@asynccontextmanager
async def running_product(temporal_address, data_dir, adapters, has_worker=True, **settings):
    """It has its own task queue, so any number can share one Temporal server."""
    usual = {"task_queue": f"test-{uuid.uuid4().hex}", "drain_seconds": 0}
    settings = Settings(temporal_address=temporal_address, data_dir=data_dir, **usual | settings)
    configs = read_adapters(json.dumps(adapters).encode(), load_plugins())
    port = free_port()
    async with AsyncExitStack() as stack:
        product = await stack.enter_async_context(Product(f"http://127.0.0.1:{port}"))
        product.settings, product.adapters = settings, configs
        product.services = await stack.enter_async_context(wiring.open_services(settings, configs))
        if has_worker:
            await stack.enter_async_context(product.worker())
        listener = stack.enter_context(claim(port, "--port"))
        await stack.enter_async_context(wiring.serving(product.services, listener))
        yield product
