import re
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

SHOW_FLOWS = """
import asyncio
from tracewalk.dev.demo import demo

async def main():
    async with demo() as served:
        print(served.adapters_file, *sorted(served.flows_dir.iterdir()), sep="\\n")

asyncio.run(main())
"""


def build(target, source, into):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", into]
    subprocess.run(command, cwd=source, check=True)
    return next(into.iterdir())


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    return build("sdist", ROOT, tmp_path_factory.mktemp("sdist"))


@pytest.fixture(scope="module")
def site(sdist, tmp_path_factory):
    """A wheel that was made from the sdist, unpacked."""
    folder = tmp_path_factory.mktemp("wheel")
    with tarfile.open(sdist) as archive:
        archive.extractall(folder / "source", filter="data")
    source = next((folder / "source").iterdir())
    with zipfile.ZipFile(build("wheel", source, folder / "wheel")) as wheel:
        wheel.extractall(folder / "site")
    return folder / "site"


def test_the_sdist_holds_nothing_that_was_built(sdist):
    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if re.search("node_modules|/static/", name)]


def test_a_wheel_has_the_canvas_and_all_that_it_links_to(site):
    linked = re.findall(r'"/(assets/.+?)"', (site / "api/static/index.html").read_text())
    assert {Path(link).suffix for link in linked} == {".js", ".css", ".svg"}
    assert all((site / "api/static" / link).is_file() for link in linked)


def test_a_wheel_serves_the_examples_from_inside_its_own_package(site):
    shown = subprocess.check_output([sys.executable, "-c", SHOW_FLOWS], cwd=site, text=True)
    sources = [ROOT / "examples/adapters.yaml", *sorted((ROOT / "examples/flows").iterdir())]
    assert shown.splitlines() == [str(site / "tracewalk" / s.relative_to(ROOT)) for s in sources]
    assert all(Path(line).exists() for line in shown.splitlines())
    assert not (site / "examples").exists()
