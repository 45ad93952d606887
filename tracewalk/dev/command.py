"""`tracewalk dev`: everything on loopback, in one command."""

import asyncio
import importlib
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path

from tracewalk.definitions import load_adapters
from tracewalk.dev.ports import LOOPBACK, claim
from tracewalk.dev.temporal import TemporalServer, find_temporal, temporal_server
from tracewalk.files import make_data_dir
from tracewalk.process import forever
from tracewalk.settings import Settings
from workflows.attributes import SEARCH_ATTRIBUTES


@dataclass(frozen=True)
class DevOptions:
    port: int
    temporal_port: int
    ui_port: int
    flows: Path | None
    has_worker: bool


async def run_dev(settings: Settings, options: DevOptions) -> None:
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(claim(options.port, "--port"))
        adapters = load_adapters(settings.adapters)
        make_data_dir(settings.data_dir)
        # These take about as long to import as Temporal takes to start.
        loading = asyncio.create_task(
            asyncio.to_thread(importlib.import_module, "tracewalk.wiring")
        )
        url = f"http://{LOOPBACK}:{options.port}"
        settings = settings.model_copy(update={"public_url": settings.public_url or url})
        temporal = None
        if settings.temporal_address is None:
            temporal = await _start_temporal(stack, settings, options)
            addresses = {"temporal_address": temporal.address, "temporal_ui_url": temporal.ui_url}
            settings = settings.model_copy(update=addresses)
        await loading
        from tracewalk import wiring
        from tracewalk.dev import demo, publishing
        from tracewalk.namespace import check_namespace

        examples = None if settings.adapters else await stack.enter_async_context(demo.demo())
        adapters = load_adapters(examples.adapters_file) if examples else adapters
        services = await stack.enter_async_context(wiring.open_services(settings, adapters))
        await check_namespace(services.runs.client)
        if examples:
            await publishing.publish_examples(services, examples.flows_dir)
        if options.flows:
            await stack.enter_async_context(publishing.kept_published(services, options.flows))
        if options.has_worker:
            await stack.enter_async_context(wiring.working(settings, services, adapters))
        await stack.enter_async_context(wiring.serving(services, listener))
        _welcome(settings, url, has_examples=bool(examples))
        await (temporal.wait() if temporal else forever())
        assert temporal is not None
        raise temporal.failure("has stopped")


async def _start_temporal(
    stack: AsyncExitStack, settings: Settings, options: DevOptions
) -> TemporalServer:
    server = temporal_server(
        await find_temporal(settings.temporal_binary),
        data_dir=settings.data_dir,
        port=options.temporal_port,
        ui_port=options.ui_port,
        search_attributes=SEARCH_ATTRIBUTES,
        codec_url=f"http://{LOOPBACK}:{options.port}/v1/codec",
    )
    return await stack.enter_async_context(server)


def _welcome(settings: Settings, url: str, has_examples: bool) -> None:
    places = {
        "API and canvas": url,
        "OpenAPI": f"{url}/openapi.json",
        "Temporal UI": settings.temporal_ui_url,
        "Temporal": settings.temporal_address,
        "Data": settings.data_dir.absolute(),
    }
    lines = [f"  {name:<16}{place}" for name, place in places.items() if place]
    if has_examples:
        lines += ["", f"""  curl -i {url}/v1/flows/customer-360/runs -d '{{"id": "c-1"}}'"""]
    print("Tracewalk is ready. Ctrl-C stops it.", "", *lines, "", sep="\n", flush=True)
