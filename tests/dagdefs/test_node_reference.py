import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_node_reference_is_up_to_date():
    command = [sys.executable, "scripts/node_reference.py"]
    written = subprocess.check_output(command, cwd=ROOT)
    assert (ROOT / "docs/nodes.md").read_bytes() == written, f"Run {command[1]} > docs/nodes.md"
