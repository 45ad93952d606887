import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.cli.conftest import client
from tests.cli.terminal import HOSTILE, is_harmless
from tests.flows import decision, flow, node
from tests.servers.processes import tracewalk, write_json
from tests.trials.trying import recorded
from tracewalk.errors import CommandError
from tracewalk.suites import open_suite

__all__ = ["client"]

EXAMPLES = Path(__file__).parents[2] / "examples"
HTTP = {"Backend": {"kind": "http"}}


def gate(threshold):
    paths = "req -> a -> d.yes -> res", "d.no -> res2"
    return flow(*paths, d=decision("n", "gt", threshold), res2={"body": "small"})


async def test_every_example_has_tests_that_pass_and_take_every_branch():
    done = await tracewalk("test", "tests", "--min-coverage=100", cwd=EXAMPLES)
    assert done.returncode == 0, done.stdout + done.stderr
    covered = {line.partition(":")[0] for line in done.stdout.splitlines() if " branches" in line}
    assert covered == {f"flows/{path.name}" for path in (EXAMPLES / "flows").iterdir()}


async def test_failures_bad_files_and_low_coverage_are_told_and_written_as_junit(tmp_path):
    write_json(tmp_path / "gate.json", gate(1))
    write_json(tmp_path / "outer.json", flow("req -> s -> res", s=node("flow.call", flow="gate")))
    big = {"request": {"body": {"n": 2}}, "mocks": {"a": {"result": "<&>"}}}
    cases = [
        {"name": "passes", "expect": {"branches": {"d": "yes"}}} | big,
        {"name": f"fails {HOSTILE}", "expect": {"response": {"body": 1}}} | big,
    ]
    (tmp_path / "gate.test.json").write_text(
        json.dumps({"adapters": HTTP, "cases": cases}, indent=1)
    )
    inner = big | {"name": "calls", "mocks": {"s/a": {"result": 1}}, "expect": {"status": "ok"}}
    write_json(tmp_path / "outer.test.json", {"adapters": HTTP, "cases": [inner]})
    write_json(tmp_path / "deep/idle.test.json", {"cases": [{"name": "idle"}]})

    done = await tracewalk("test", ".", "--min-coverage=51", "--junit=out/j.xml", cwd=tmp_path)
    assert done.returncode == 1
    assert is_harmless(done.stdout)
    assert "gate.json: 1 of 2 branches. Not taken: d:no" in done.stdout
    assert "2 passed, 3 failed" in done.stdout
    root = ElementTree.parse(tmp_path / "out/j.xml").getroot()
    assert [root.get(it) for it in ("tests", "failures", "errors")] == ["5", "2", "1"]
    assert "checks nothing" in root.find(".//error").text
    where, _, fault = root.find(".//failure").text.partition(": ")
    assert fault == '`response.body` is "<&>", not 1.'
    lines = (tmp_path / "gate.test.json").read_text().splitlines()
    assert lines[int(where.removeprefix("gate.test.json:")) - 1].strip() == '"body": 1'

    chosen = await tracewalk("test", "gate.test.json", "-k", "PASS", cwd=tmp_path)
    none = await tracewalk("test", "gate.test.json", "-k", "other", cwd=tmp_path)
    assert (chosen.returncode, none.returncode) == (0, 1)
    assert (await tracewalk("validate", ".", cwd=tmp_path)).returncode == 0


def test_a_test_file_is_told_how_to_declare_the_adapter_of_a_callback(tmp_path):
    write_json(tmp_path / "gate.json", gate(1) | {"callback": {"adapter": "Backend"}})
    cases = [{"name": "it", "expect": {"status": "ok"}}]
    path = write_json(tmp_path / "gate.test.json", {"adapters": HTTP, "cases": cases})
    with pytest.raises(CommandError, match="say `calls_back: true`"):
        open_suite(path, None)


async def test_runs_are_saved_as_cases_and_back_tested(product, client, tmp_path):
    small, big = await recorded(product, gate(1), {"n": 1}, {"n": 2})
    write_json(tmp_path / "example.json", gate(1))
    own = "# Mine.\r\nadapters: {Backend: {kind: http}}\r\ncases:\r\n"
    own += "  - {name: mine, mocks: {a: {error: x}}, expect: {status: failed}}"
    (tmp_path / "example.test.yaml").write_bytes(own.encode())
    assert (await client("case", big, "example.test.yaml")).returncode == 0
    assert "already" in (await client("case", big, "example.test.yaml")).stderr
    assert (tmp_path / "example.test.yaml").read_bytes().startswith(own.encode())
    await client("case", small, "example.test.yml")
    assert "3 passed, 0 failed" in (await client("test", ".", "--min-coverage=100")).stdout

    write_json(tmp_path / "example.json", gate(2))
    done = await client("backtest", "example.json", "--fail-on=changed")
    assert (done.returncode, done.stderr) == (1, "Some runs would change.\n")
    assert done.stdout.splitlines() == [
        "1 of 2 changed at d: `d` takes no, not yes.",
        '    In the newest: `answer.body` is "small", not "a"',
        f"    {big}",
        "Of 2 archived runs: 1 same, 1 changed, 0 unknown.",
    ]
    write_json(tmp_path / "example.json", gate("x"))
    assert (await client("backtest", "example.json")).stderr.startswith("example.json:1: invalid_")
