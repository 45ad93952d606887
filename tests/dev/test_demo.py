import os
import subprocess
import sys
import zipfile
from pathlib import Path

import aiohttp
import pytest

from tracewalk.dev.demo import demo

ROOT = Path(__file__).parents[2]

SHOW_FLOWS = """
import asyncio
from tracewalk.dev.demo import demo

async def main():
    async with demo() as served:
        print(served.adapters_file, *sorted(served.flows_dir.iterdir()), sep="\\n")

asyncio.run(main())
"""


@pytest.mark.parametrize(("customer", "tier"), [("c-1", "premium"), ("c-2", "standard")])
async def test_the_backends_answer_at_demo_url_until_the_demo_ends(customer, tier, monkeypatch):
    monkeypatch.setenv("DEMO_URL", "before")
    async with demo():
        url = f"{os.environ['DEMO_URL']}/crm/customers/{customer}"
        async with aiohttp.request("GET", url) as response:
            assert (await response.json())["tier"] == tier
    assert os.environ["DEMO_URL"] == "before"
    with pytest.raises(aiohttp.ClientConnectionError):
        await aiohttp.request("GET", url).__aenter__()


def test_a_wheel_serves_the_examples_from_inside_its_own_package(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    shown = subprocess.check_output([sys.executable, "-c", SHOW_FLOWS], cwd=site, text=True)
    sources = [ROOT / "examples/adapters.yaml", *sorted((ROOT / "examples/flows").iterdir())]
    assert shown.splitlines() == [str(site / "tracewalk" / s.relative_to(ROOT)) for s in sources]
    assert all(map(os.path.exists, shown.splitlines()))
    assert not (site / "examples").exists()
