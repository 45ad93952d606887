"""A plugin that cannot work stops the command, and says which it is and why."""

import pytest

from tests.flows import flow
from tests.servers.processes import tracewalk, write_json

NODE = "class It(Node):\n type_name = {!r}\n def run(self, scope): return Result(1)\n"
ADAPTER = "class Asks(Args):\n kind = {!r}\nclass It(Adapter):\n Args = Asks\n"


def install(site, source):
    metadata = site / "shaky-1.0.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: shaky\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[tracewalk.plugins]\nit = shaky:It\n")
    (site / "shaky.py").write_text(f"from tracewalk import Adapter, Args, Node, Result\n{source}")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import a_missing_library", "No module named 'a_missing_library'"),
        ("It = 1", "subclass of tracewalk.Node or tracewalk.Adapter"),
        ("class It(Node): type_name = 'idle'", "should define `run`"),
        ("class It(Node): pass", "type_name"),
        (ADAPTER.format("idle"), "should define `call`"),
        ("from typing import Callable\n" + NODE.format("odd") + " when: Callable", "JsonSchema"),
        (NODE.format("merge"), "node type `merge` belongs to dagdefs.nodes.merge:Merge"),
        (ADAPTER.format("http"), "adapter kind `http` belongs to activities.http.adapter:"),
    ],
)
async def test_a_broken_plugin_is_named_with_its_fault(tmp_path, source, cause):
    install(tmp_path / "site", source)
    file = write_json(tmp_path / "echo.json", flow("req -> res"))
    done = await tracewalk("validate", file, env={"PYTHONPATH": tmp_path / "site"})
    assert done.returncode == 1
    assert done.stderr.startswith("The plugin shaky:It cannot be loaded")
    assert cause in done.stderr
    assert done.stderr.endswith("Mend or uninstall the package shaky.\n")
