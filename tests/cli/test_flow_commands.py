"""`tracewalk validate` and `tracewalk publish`."""

import functools
import json
import socket

import pytest

from tests.cli.terminal import HOSTILE, is_harmless
from tests.flows import decision, flow, node
from tests.servers.processes import tracewalk, write_json

GOOD = flow("req -> a -> res")
BAD = """\
nodes:
  - {id: req, type: request}
  - {id: a, type: slot, adapter: Backnd}
connections:
  - {from: req, to: a}
  - {from: a, to: ghost}
"""


@pytest.fixture
def validate(tmp_path, adapters_file):
    return functools.partial(tracewalk, "validate", "--adapters", adapters_file, cwd=tmp_path)


@pytest.fixture
def mixed(tmp_path):
    write_json(tmp_path / "flows/good.json", GOOD)
    (tmp_path / "flows/bad.yaml").write_text(BAD)
    (tmp_path / "flows/notes.txt").write_text("not a flow")
    (tmp_path / "flows/adapters.yaml").write_text("Backend: {kind: activity, task_queue: q}")


def places(stderr):
    return [line.split(": ")[:2] for line in stderr.splitlines()]


async def test_validate_gives_each_problem_its_file_and_line_and_tries_every_file(validate, mixed):
    done = await validate("flows")
    assert (done.returncode, done.stdout) == (1, "flows/good.json: valid, 3 nodes in 3 layers\n")
    assert places(done.stderr) == [
        ["flows/bad.yaml:3", "unknown_adapter"],
        ["flows/bad.yaml:6", "unknown_node"],
    ]


async def test_a_warning_does_not_fail_validate(validate, tmp_path):
    done = await validate(write_json(tmp_path / "quiet.json", flow("req -> a")))
    assert (done.returncode, places(done.stderr)[0][1]) == (0, "warning")


async def test_validate_and_publish_place_a_warning_and_give_its_choices(
    validate, client, tmp_path
):
    source = json.dumps(flow("req -> d.yes -> res", d=decision("tier", "eq", "gold")), indent=1)
    (tmp_path / "quiet.json").write_text(source)
    line = source.splitlines().index('   "id": "d",')
    told = f"quiet.json:{line}: warning: no_response: When `d` takes `no`, no response runs"
    assert (await validate("quiet.json")).stderr.startswith(told)
    assert (await client("publish", "quiet.json")).stderr.startswith(told)


async def test_publish_takes_flows_that_call_each_other_in_any_order(client, tmp_path):
    for name, callee in {"a": "b", "b": "c", "lost": "nowhere"}.items():
        call = node("flow.call", flow=callee)
        write_json(tmp_path / f"flows/{name}.json", flow("req -> call -> res", call=call))
    write_json(tmp_path / "flows/c.json", GOOD)
    done = await client("publish", "flows")
    assert [line.partition(":")[0] for line in done.stdout.splitlines()] == ["c", "b", "a"]
    assert (done.returncode, places(done.stderr)) == (1, [["flows/lost.json:1", "unknown_flow"]])


async def test_validate_says_what_it_cannot_check_without_adapters(tmp_path):
    done = await tracewalk("validate", write_json(tmp_path / "good.json", GOOD))
    assert done.returncode == 0
    assert "--adapters" in done.stderr


@pytest.mark.parametrize(
    ("path", "words"), [("ghost.yaml", "Cannot read ghost.yaml"), ("empty", "holds no .yaml")]
)
async def test_validate_fails_when_there_is_nothing_to_check(validate, tmp_path, path, words):
    (tmp_path / "empty").mkdir()
    done = await validate(path)
    assert done.returncode == 1
    assert words in done.stderr


async def test_text_from_a_flow_file_cannot_steer_the_terminal(validate, tmp_path):
    done = await validate(write_json(tmp_path / "a\x1b[2J.json", {HOSTILE: 1, **GOOD}))
    assert "owned" in done.stderr
    assert is_harmless(done.stderr)


async def test_validate_loads_no_server_library(validate, tmp_path):
    """Any one of them would take longer to import than the whole command does."""
    done = await validate(
        write_json(tmp_path / "good.json", GOOD), env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "dagdefs.compiler" in imported
    assert not imported & {"aiohttp", "fastapi", "psycopg", "rich", "sqlalchemy", "temporalio"}


async def test_publish_leaves_the_compiler_to_the_server(product, tmp_path):
    env = {"TRACEWALK_URL": product.url, "PYTHONPROFILEIMPORTTIME": "1"}
    done = await tracewalk("publish", write_json(tmp_path / "good.json", GOOD), env=env)
    assert "dagdefs.reading" in done.stderr
    assert "dagdefs.compiler" not in done.stderr


async def test_publish_takes_the_good_files_and_places_the_problems_of_the_rest(
    client, product, mixed
):
    first, again = await client("publish", "flows"), await client("publish", "flows/good.json")
    assert (first.returncode, first.stdout) == (1, "good: published as version 1\n")
    assert [place for place, _ in places(first.stderr)] == ["flows/bad.yaml:3", "flows/bad.yaml:6"]
    assert (again.returncode, again.stdout) == (0, "good: unchanged at version 1\n")
    assert json.loads((await product.get("/v1/flows/good"))["source"]) == GOOD


async def test_a_flow_is_named_by_the_flag_else_by_itself_else_by_its_file(
    client, product, tmp_path
):
    named = write_json(tmp_path / "file.json", {"name": "itself", **GOOD})
    unnamed = write_json(tmp_path / "cafe\u0301.json", GOOD)
    await client("publish", named, unnamed)
    await client("publish", unnamed, "--name", "flag")
    flows = (await product.get("/v1/flows"))["flows"]
    assert {it["name"] for it in flows} == {"itself", "caf\u00e9", "flag"}


async def test_a_name_that_no_url_could_hold_is_refused_with_its_file(client, tmp_path):
    write_json(tmp_path / "slash.json", {"name": "shop/orders", **GOOD})
    done = await client("publish", "slash.json")
    assert done.returncode == 1
    assert done.stderr.startswith("slash.json: `shop/orders` cannot name a flow.")


async def test_a_server_that_is_not_there_is_named_once(tmp_path, mixed):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        done = await tracewalk("publish", tmp_path / "flows", "--url", url)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert line.startswith(f"Cannot reach Tracewalk at {url}")
