"""examples/plugin, built and installed as any package is."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import jsonschema_rs
import pytest

from tests.flows import flow, node, transform
from tests.servers.processes import Dev, tracewalk, write_json

PLUGIN = Path(__file__).parents[2] / "examples/plugin"


def taxed(percent=50, **args):
    return flow(
        "req -> trial",
        "trial.new -> vat -> res",
        "trial.old -> flat -> res",
        trial=node("router.rollout", by="{{ input.customer }}", percent=percent),
        vat={
            "adapter": "Vat",
            "args": args or {"key": "{{ input.country }}"},
            "retry": {"attempts": 2},
        },
        flat=transform({"rate": "20"}),
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    offline = ["--no-index", "--no-build-isolation", "--disable-pip-version-check"]
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        *offline,
        "--target",
        folder / "site",
        PLUGIN,
    ]
    subprocess.run(install, check=True)
    (folder / "vat.csv").write_text("country,rate\nDE,19\nFR,20\n")
    table = {"kind": "csv", "file": str(folder / "vat.csv"), "key_column": "country"}
    write_json(folder / "adapters.json", {"Vat": table, "Lost": table | {"file": "lost.csv"}})
    return folder


@pytest.fixture(scope="module")
def installed(folder):
    return {"PYTHONPATH": folder / "site", "TRACEWALK_ADAPTERS": folder / "adapters.json"}


@pytest.fixture(scope="module")
async def api(folder, installed):
    async with Dev(folder, env=installed) as dev:
        yield dev.api


def test_it_imports_only_tracewalk_and_the_standard_library():
    nodes = [it for file in PLUGIN.rglob("*.py") for it in ast.walk(ast.parse(file.read_text()))]
    modules = {it.module for it in nodes if isinstance(it, ast.ImportFrom)}
    modules |= {name.name for it in nodes if isinstance(it, ast.Import) for name in it.names}
    assert {it for it in modules if it.split(".")[0] not in sys.stdlib_module_names} == {
        "tracewalk"
    }


async def test_validate_knows_it_only_once_it_is_installed(installed, tmp_path):
    file = write_json(tmp_path / "taxed.json", taxed())
    assert (await tracewalk("validate", file, env=installed)).returncode == 0
    assert "unknown_node_type" in (await tracewalk("validate", file)).stderr


async def test_validate_checks_its_fields_and_args(installed, tmp_path):
    files = [
        write_json(tmp_path / "percent.json", taxed(percent=101)),
        write_json(tmp_path / "args.json", taxed(key="DE", row=1)),
        write_json(tmp_path / "reference.json", taxed(key="{{ nodes.flat.rate }}")),
    ]
    told = (await tracewalk("validate", *files, env=installed)).stderr.splitlines()
    for line, words in zip(told, ["from 0 to 100", "row", "unresolved_reference"], strict=True):
        assert words in line


async def test_it_is_in_the_catalog(api):
    catalog = await api.get("/v1/catalog")
    [rollout] = [it for it in catalog["node_types"] if it["type"] == "router.rollout"]
    [table] = [it for it in catalog["adapter_kinds"] if it["kind"] == "csv"]
    assert rollout["ports"] == {"new": "any", "old": "any"}
    assert rollout["fields"]["properties"]["percent"]["description"].startswith("The share")
    assert table["args"]["required"] == ["key"]


async def test_it_is_in_the_schema_for_flow_files(api, installed):
    schema = json.loads((await tracewalk("schema", env=installed)).stdout)
    assert await api.get("/v1/flow.schema.json") == schema
    files = taxed(), taxed(percent="half"), taxed(key="DE", row=1)
    assert [jsonschema_rs.is_valid(schema, it) for it in files] == [True, False, False]


@pytest.mark.parametrize("mode", ["standard", "express"])
async def test_a_run_uses_its_node_and_its_adapter(api, mode):
    await api.publish(taxed() | {"mode": mode})
    ports = []
    for customer in [1, 2, 3, 4, 5, 6] * 2:
        reply = await api.call({"customer": customer, "country": "DE"})
        overlay = await api.get(f"/v1/runs/{reply.request_id}/overlay")
        port = overlay["trace"]["branch_taken"]["trial"]
        assert reply.json == {"new": {"country": "DE", "rate": "19"}, "old": {"rate": "20"}}[port]
        assert (overlay["trace"]["nodes"][1]["evidence"]["bucket"] < 50) == (port == "new")
        ports.append(port)
    assert (set(ports), ports[:6]) == ({"new", "old"}, ports[6:])


@pytest.mark.parametrize(
    ("adapter", "code"), [("Vat", "no_such_row"), ("Lost", "adapter_misconfigured")]
)
async def test_its_errors_reach_the_caller_by_their_codes(api, adapter, code):
    reply, _ = await api.run(flow("req -> a", a={"adapter": adapter, "args": {"key": "XX"}}))
    assert (reply.status, reply.json["code"]) == (502, code)
