import subprocess
import sys

import pytest

from tests.docs.pages import ROOT


@pytest.mark.parametrize(
    ("script", "page"), [("node", "nodes"), ("command", "commands"), ("settings", "settings")]
)
def test_a_generated_page_is_up_to_date(script, page):
    written = subprocess.check_output([sys.executable, f"scripts/{script}_reference.py"], cwd=ROOT)
    assert (ROOT / f"docs/{page}.md").read_bytes() == written, "Run `make docs`."
