"""Where a process's spans go, and where a worker's metrics are read."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from opentelemetry.trace import Tracer
from prometheus_client import CollectorRegistry, start_http_server

from api.spans import next_span_id
from tracewalk.errors import CommandError

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


@contextlib.asynccontextmanager
async def tracing() -> AsyncIterator[Tracer | None]:
    """None unless the standard `OTEL_*` variables ask for spans."""
    if not _is_asked_for():
        yield None
        return
    provider = _provider()
    try:
        yield provider.get_tracer("tracewalk", version("tracewalk"))
    finally:
        await asyncio.to_thread(provider.shutdown)


def _is_asked_for() -> bool:
    exporter = os.environ.get("OTEL_TRACES_EXPORTER", "").lower()
    if exporter == "none" or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return False
    if not (exporter or _otlp("ENDPOINT")):
        return False
    if exporter not in ("", "otlp") or _otlp("PROTOCOL") not in (None, "http/protobuf"):
        raise CommandError(
            "Spans are exported only with OTEL_TRACES_EXPORTER=otlp and "
            "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf, which a collector takes on port 4318."
        )
    return True


def _otlp(setting: str) -> str | None:
    names = (f"OTEL_EXPORTER_OTLP_TRACES_{setting}", f"OTEL_EXPORTER_OTLP_{setting}")
    return next(filter(None, map(os.environ.get, names)), None)


def _provider() -> "TracerProvider":
    """Not the global one, with which FastAPI would export query strings and exceptions' text."""
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.sdk.trace.id_generator import RandomIdGenerator

    class Ids(RandomIdGenerator):
        def generate_span_id(self) -> int:
            return next_span_id()

    resource = Resource.create({"service.name": "tracewalk"}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource, id_generator=Ids(), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return provider


@contextlib.contextmanager
def serving_metrics(registry: CollectorRegistry, host: str, port: int | None) -> Iterator[None]:
    if port is None:
        yield
        return
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise CommandError(
            f"Cannot serve metrics on {host}:{port}: {error.strerror}. "
            "Set another TRACEWALK_METRICS_PORT or TRACEWALK_METRICS_HOST."
        ) from None
    with server:
        try:
            yield
        finally:
            server.shutdown()
