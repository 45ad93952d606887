"""docker-compose.yml must keep in step with the code."""

import re
from pathlib import Path

import yaml

from tracewalk.dev.temporal_tuning import DYNAMIC_CONFIG
from tracewalk.settings import Settings
from workflows.attributes import SEARCH_ATTRIBUTES

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())


def test_it_has_the_same_tuning():
    tuning = yaml.safe_load(COMPOSE["configs"]["temporal-tuning"]["content"])
    assert tuning == {key: [{"value": value}] for key, value in DYNAMIC_CONFIG.items()}


def test_it_registers_the_same_search_attributes():
    [script] = COMPOSE["services"]["temporal-namespace"]["command"]
    assert dict(re.findall(r"--name (\w+) --type (\w+)", script)) == SEARCH_ATTRIBUTES


def test_it_publishes_ports_on_loopback_only():
    ports = [port for service in COMPOSE["services"].values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


def test_it_sets_only_settings_that_exist():
    names = {name for it in COMPOSE["services"].values() for name in it.get("environment", ())}
    ours = {it.removeprefix("TRACEWALK_").lower() for it in names if it.startswith("TRACEWALK_")}
    assert "database_url" in ours
    assert ours <= Settings.model_fields.keys()


def test_no_process_is_killed_before_it_has_drained():
    for service in map(COMPOSE["services"].get, ("api", "worker")):
        settings = service["environment"]["TRACEWALK_DRAIN_SECONDS"], service["stop_grace_period"]
        drain_s, stop_s = (int(re.search(r":-(\d+)}", it)[1]) for it in settings)
        assert stop_s > drain_s + 10


def test_only_the_wiring_overrides_what_the_env_file_says():
    wiring = {"ADAPTERS", "AUDIT_KEY", "TEMPORAL_ADDRESS", "METRICS_HOST", "METRICS_PORT"}
    settings = (
        COMPOSE["services"]["api"]["environment"] | COMPOSE["services"]["worker"]["environment"]
    )
    fixed = {name for name, value in settings.items() if "${" not in str(value)}
    assert fixed == {f"TRACEWALK_{name}" for name in wiring}


def test_every_image_is_pinned_and_every_server_has_a_health_check():
    for name, service in COMPOSE["services"].items():
        assert "build" in service or re.search(r":\d+\.\d+", service["image"]), name
        assert ("healthcheck" in service) == (service.get("restart") == "unless-stopped"), name
