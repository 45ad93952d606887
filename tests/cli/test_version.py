import tomllib
from pathlib import Path

from tests.servers.processes import tracewalk


async def test_it_prints_the_version_that_the_changelog_leads_with():
    root = Path(__file__).parents[2]
    version = tomllib.loads((root / "pyproject.toml").read_text())["project"]["version"]
    assert (await tracewalk("--version")).stdout == f"tracewalk {version}\n"
    assert (root / "CHANGELOG.md").read_text().startswith(f"# Changelog\n\n## {version}\n")
