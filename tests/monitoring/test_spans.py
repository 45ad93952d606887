"""OpenTelemetry spans, as a collector on loopback receives them."""

import pytest
from aiohttp import web
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.flows import flow, post
from tests.monitoring.scraping import counted
from tests.resuming.incident import failed_orders, finished
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tracewalk.errors import CommandError

TRACE_ID, CALLER = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
SAMPLED = {"traceparent": f"00-{TRACE_ID}-{CALLER}-01", "tracestate": "vendor=1"}
SECRET = "Quillfeather"


@pytest.fixture
async def exports(monkeypatch):
    received = []

    async def take(request):
        received.append(ExportTraceServiceRequest.FromString(await request.read()))
        return web.Response(content_type="application/x-protobuf")

    app = web.Application()
    app.router.add_post("/v1/traces", take)
    await (runner := web.AppRunner(app, shutdown_timeout=0.01)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://127.0.0.1:{runner.addresses[0][1]}")
    yield received
    await runner.cleanup()


@pytest.fixture
def run(temporal_address, tmp_path, backend):
    """Spans are flushed when the product stops."""
    adapters = {"Backend": {"kind": "http", "base_url": f"{backend.url}?key={SECRET}"}}
    backend.script("a", Answer(SECRET))
    backend.script("b", Answer(SECRET, status=401))

    async def run(headers, mode="standard"):
        write = post(args={"body": "{{ request.body }}"})
        definition = flow("req -> a -> b -> res", b=write, settings={"mode": mode})
        async with running_product(temporal_address, tmp_path, adapters) as product:
            reply, _ = await product.run(definition, SECRET, headers=headers, params={"q": SECRET})
            await counted(product, 1)
        return reply.request_id

    return run


def spans_in(exports):
    scopes = [scope for it in exports for part in it.resource_spans for scope in part.scope_spans]
    return [span for scope in scopes for span in scope.spans]


@pytest.mark.parametrize("mode", ["standard", "express"])
async def test_one_trace_leads_from_the_caller_to_each_backend(exports, run, backend, mode):
    request_id = await run(SAMPLED, mode)
    spans = spans_in(exports)
    names = {span.span_id.hex(): span.name for span in spans} | {CALLER: "caller"}
    assert sorted((it.name, names[it.parent_span_id.hex()], it.status.message) for it in spans) == [
        ("call a", "run example", ""),
        ("call b", "run example", "http_401"),
        ("run example", "start example", "http_401"),
        ("start example", "caller", ""),
    ]
    assert {span.trace_id.hex() for span in spans} == {TRACE_ID}
    assert all(request_id in str(span.attributes) for span in spans)
    for arrival in backend.arrivals:
        _, trace_id, parent, _ = arrival.headers["traceparent"].split("-")
        assert (trace_id, names[parent]) == (TRACE_ID, f"call {arrival.name}")
        assert arrival.headers["tracestate"] == "vendor=1"
    assert backend.names == ["a", "b"]
    assert SECRET not in str(exports)


async def test_a_caller_with_no_usable_trace_gets_a_new_one(exports, run):
    await run({"traceparent": "nonsense"})
    spans = spans_in(exports)
    assert (len(spans), len({span.trace_id for span in spans})) == (4, 1)
    assert [span.name for span in spans if not span.parent_span_id] == ["start example"]


async def test_a_trace_that_the_caller_does_not_sample_is_only_handed_on(exports, run, backend):
    await run({"traceparent": f"00-{TRACE_ID}-{CALLER}-00"})
    assert exports == []
    assert backend.arrivals[0].headers["traceparent"].split("-")[1::2] == [TRACE_ID, "00"]


async def test_switched_off_it_sends_nothing_to_anyone(exports, run, backend, monkeypatch):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    await run(SAMPLED)
    assert exports == []
    assert "traceparent" not in backend.arrivals[0].headers


async def test_a_protocol_that_it_does_not_speak_stops_the_start(exports, run, monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
    with pytest.raises(CommandError, match="http/protobuf"):
        await run(SAMPLED)


async def test_a_resumed_run_has_spans_too(exports, temporal_address, tmp_path, adapters, backend):
    async with running_product(temporal_address, tmp_path, adapters) as product:
        [old] = await failed_orders(product, backend)
        new = (await finished(product, old))["request_id"]
        await counted(product, 2)
    names = sorted(span.name for span in spans_in(exports) if new in str(span.attributes))
    assert names == ["call ship", "run example", "start example"]
