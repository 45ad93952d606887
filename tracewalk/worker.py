"""`tracewalk worker`: more capacity for an API that runs elsewhere."""

from prometheus_client import CollectorRegistry

from tracewalk import wiring
from tracewalk.definitions import load_adapters
from tracewalk.errors import CommandError
from tracewalk.files import make_data_dir
from tracewalk.namespace import check_namespace
from tracewalk.process import forever
from tracewalk.settings import Settings
from tracewalk.telemetry import serving_metrics


async def run_worker(settings: Settings) -> None:
    if settings.adapters is None:
        raise CommandError("Give --adapters, or this worker would fail every call that it takes.")
    adapters = load_adapters(settings.adapters)
    is_local = settings.database_url is None
    if is_local:
        _join_data_dir(settings)
    async with wiring.open_services(settings, adapters, migrates=is_local) as services:
        await check_namespace(services.runs.client)
        # Its work alone: an archive that shows no lag here would hide that every API is down.
        services.metrics.count_work_in(registry := CollectorRegistry())
        with serving_metrics(registry, settings.metrics_host, settings.metrics_port):
            async with wiring.working(settings, services, adapters):
                print(f"The worker is ready, on the task queue {settings.task_queue}.", flush=True)
                await forever()


def _join_data_dir(settings: Settings) -> None:
    """In a folder of its own, it could not read a run's large payloads, nor the API its results."""
    if not any(settings.data_dir.glob("tracewalk.db")):
        raise CommandError(
            f"{settings.data_dir} holds no Tracewalk data, and a worker must share the API's. "
            "Give the API's --data-dir, or its TRACEWALK_DATABASE_URL."
        )
    make_data_dir(settings.data_dir)
