"""Log lines, and that a replay adds none and counts nothing."""

import io
import json
import logging
from datetime import timedelta

import pytest

from dagdefs.nodes.decision import Decision
from tests.flows import decision, flow, node, transform
from tests.monitoring.scraping import counted, counts, scrape
from tests.servers.api_client import ApiClient
from tests.servers.backend import Answer
from tests.servers.ports import free_port
from tests.servers.processes import Server, write_json
from tests.servers.product import running_product
from tracewalk import logs


@pytest.fixture
def logged(monkeypatch, caplog):
    """The lines that the process's own handler has written."""
    monkeypatch.setattr(logs.handler, "stream", stream := io.StringIO())
    monkeypatch.setattr(logs.handler, "formatter", logs.JsonLines())
    monkeypatch.setattr(logging.root, "handlers", [*logging.root.handlers, logs.handler])
    caplog.set_level(logging.INFO)
    return lambda: [json.loads(line) for line in stream.getvalue().splitlines()]


@pytest.mark.parametrize("mode", ["standard", "express"])
async def test_a_run_that_another_worker_replays_is_logged_and_counted_once(
    temporal_address, tmp_path, adapters, backend, logged, monkeypatch, mode
):
    decided, decide = [], Decision.run

    def decide_aloud(self, scope):
        decided.append(self.id)
        logging.getLogger("plugin").warning("deciding")
        return decide(self, scope)

    monkeypatch.setattr(Decision, "run", decide_aloud)
    monkeypatch.setattr("workflows.starting._task_timeout", lambda _: timedelta(seconds=3))
    definition = flow(
        "req -> a -> say -> d",
        "d.yes -> pause -> b -> res",
        settings={"mode": mode},
        say=node("util.log", message="hello"),
        d=decision("go", "eq", 1),
        pause=node("util.delay", ms=1500) if mode == "standard" else transform(1),
    )
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as api:
        async with api.worker():
            request_id = await api.start(definition, {"go": 1})
            await api.trace_when(request_id, lambda it: it.outcome("d") == "ok")
        async with api.worker():
            await api.ended(request_id)
            await api.handle(request_id).query("__stack_trace")  # Replays it all.
        await counted(api, 1)
        assert len(decided) > 1
        assert await counts(api, "runs_total") == {("example", "ok"): 1}
        assert list((await counts(api, "nodes_total")).values()) == [1] * 7
        assert list((await counts(api, "calls_total")).values()) == [1, 1]
    lines = [it["message"] for it in logged() if it.get("request_id") == request_id]
    assert sorted(lines) == ["deciding", "say logs 'hello'"]


async def test_a_worker_logs_json_and_serves_its_own_metrics(
    temporal_address, tmp_path, adapters, backend
):
    release = backend.hold("slow")
    backend.script("a", Answer(status=401))
    race = node("router.race")
    definition = flow("req -> slow -> r -> a -> res", "req -> quick -> r", r=race)
    flags = ["--adapters", write_json(tmp_path / "a.json", adapters), "--data-dir", tmp_path]
    async with running_product(temporal_address, tmp_path, adapters, has_worker=False) as api:
        env = {
            "TRACEWALK_TEMPORAL_ADDRESS": temporal_address,
            "TRACEWALK_TASK_QUEUE": api.settings.task_queue,
            "TRACEWALK_METRICS_PORT": (port := free_port()),
        }
        async with Server(tmp_path, "worker", *flags, env=env) as worker:
            await api.ended(request_id := await api.start(definition))
            release.set()  # Its answer now comes to a run that has closed.
            async with ApiClient(f"http://127.0.0.1:{port}") as scraper:
                calls = await counts(scraper, "calls_total")
                names = {sample.name for sample in await scrape(scraper)}
            worker.terminate()
            assert await worker.exit_code() == 0
    assert calls["Backend", "http_401", "example", "a"] == 1
    assert [name for name in names if not name.startswith("tracewalk_call")] == []
    lines = [json.loads(it) for it in worker.output.splitlines() if "is ready" not in it]
    [warning] = [line for line in lines if line["level"] != "info"]
    about = {"request_id": request_id, "flow": "example", "node": "a", "code": "http_401"}
    assert about.items() <= warning.items()


async def test_no_line_quotes_a_sensitive_value(product, backend, logged):
    card = "4242-5555-6666-7777"
    backend.script("a", Answer({"error": card}, status=400))
    definition = flow(
        "req -> say -> a -> res",
        say=node("util.log", message="For {{ input.card }}"),
        a={"args": {"query": {"card": "{{ input.card }}"}}},
        settings={"sensitive": ["request.body.card"]},
    )
    await product.run(definition, {"card": card})
    await counted(product, 1)
    assert "say logs '[masked]'" in str(logged())
    assert card not in str(logged())


def test_a_field_cannot_forge_a_line_of_text():
    record = logging.makeLogRecord({"msg": "Said", "actor": "a\nERROR \x1b[31m"})
    assert logs.TextLines().format(record).endswith(r'Said actor="a\nERROR \u001b[31m"')
