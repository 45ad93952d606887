import re
from pathlib import Path

import pytest
import yaml
from prometheus_client import CollectorRegistry

from activities.metrics import MOST_LABEL_SETS, counter
from tests.flows import flow
from tests.monitoring.scraping import counted, counts, scrape
from tests.servers.backend import Answer
from workflows.listing import find_execution

ALERTS = Path(__file__).parents[2] / "deploy/alerts.yml"


@pytest.mark.parametrize("mode", ["standard", "express"])
async def test_runs_nodes_and_calls_are_counted_by_name(product, backend, mode):
    backend.script("a", Answer(status=503), Answer(), Answer(status=401))
    retried = {"retry": {"attempts": 2, "backoff_ms": 1}}
    await product.run(flow("req -> a -> res", a=retried, settings={"mode": mode}))
    await product.call()
    await counted(product, 2)
    assert await counts(product, "runs_total") == {("example", "ok"): 1, ("example", "failed"): 1}
    assert await counts(product, "run_failures_total") == {("http_401", "example", "a"): 1}
    assert await counts(product, "run_duration_seconds_count") == {("example",): 2}
    assert await counts(product, "call_duration_seconds_count") == {("Backend", "example", "a"): 3}
    assert await counts(product, "calls_total") == {
        ("Backend", code, "example", "a"): 1 for code in ("http_503", "ok", "http_401")
    }
    assert await counts(product, "nodes_total") == {
        ("example", "req", "ok"): 2,
        ("example", "a", "ok"): 1,
        ("example", "a", "error"): 1,
        ("example", "res", "ok"): 1,
        ("example", "res", "skipped"): 1,
    }


async def test_a_terminated_run_counts_once_however_often_it_is_read(product, backend):
    backend.hold("a")
    request_id = await product.start(flow("req -> a -> res"))
    await backend.receives("a")
    await product.handle(request_id).terminate()
    for _ in range(2):
        execution = await find_execution(product.services.runs, request_id)
        await product.services.archiver.keep([execution])
    await counted(product, 1)
    assert await counts(product, "runs_total") == {("example", "terminated"): 1}


def test_past_the_limit_new_label_sets_share_one_series():
    registry = CollectorRegistry()
    things = counter(registry, "things", "Things.", "name")
    for number in [*range(MOST_LABEL_SETS + 7), 0]:
        things.of(str(number)).inc()
    [family] = registry.collect()
    values = {it.labels["name"]: it.value for it in family.samples if it.name.endswith("_total")}
    assert (len(values), values["0"], values["_other"]) == (MOST_LABEL_SETS + 1, 2, 7)


async def test_every_metric_and_label_in_the_example_alerts_exists(product, backend):
    backend.script("a", Answer(status=401))
    await product.run(flow("req -> a -> res"))
    await counted(product, 1)
    labels_of = {sample.name: set(sample.labels) for sample in await scrape(product)}
    [group] = yaml.safe_load(ALERTS.read_text())["groups"]
    for rule in group["rules"]:
        names = set(re.findall(r"tracewalk_\w+", rule["expr"]))
        assert names
        assert names <= labels_of.keys()
        grouped = re.findall(r"\w+", " ".join(re.findall(r"by \(([^)]*)\)", rule["expr"])))
        matched = re.findall(r"{(\w+)[=!]", rule["expr"])
        assert all({*grouped, *matched} <= labels_of[name] for name in names)
        assert set(re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))) <= set(grouped)
