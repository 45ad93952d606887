"""docker-compose.yml must give Temporal what `tracewalk dev` gives it."""

import re
from pathlib import Path

import yaml

from tracewalk.dev.temporal_tuning import DYNAMIC_CONFIG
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
