import subprocess
import sys


def test_what_a_node_type_imports_can_be_imported_before_any_node_type():
    command = [sys.executable, "-c", "import dagdefs.batches"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
