import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def build(target, source, into):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", into]
    subprocess.run(command, cwd=source, check=True)
    return next(into.iterdir())


def test_a_wheel_made_from_the_sdist_has_the_canvas_and_all_that_it_links_to(tmp_path):
    with tarfile.open(build("sdist", ROOT, tmp_path / "sdist")) as sdist:
        assert not [name for name in sdist.getnames() if re.search("node_modules|/static/", name)]
        sdist.extractall(tmp_path / "source", filter="data")
    source = next((tmp_path / "source").iterdir())
    with zipfile.ZipFile(build("wheel", source, tmp_path / "wheel")) as wheel:
        linked = re.findall(r'"(/assets/.+?)"', wheel.read("api/static/index.html").decode())
        assert {Path(link).suffix for link in linked} == {".js", ".css", ".svg"}
        assert {f"api/static{link}" for link in linked} <= set(wheel.namelist())
