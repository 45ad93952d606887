"""Runs npm on the canvas, with a Node that is recent enough: the one on PATH, else a fetched one.

Usage: npm.py ARGUMENT...
"""

import asyncio
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PINNED_NODE = "24.16.0"


def npm(*arguments: str | Path, folder: Path = ROOT / "canvas") -> None:
    path = os.environ.get("PATH", os.defpath)
    if not _has_node():
        path = f"{_fetch_node()}{os.pathsep}{path}"
    env = os.environ | {"PATH": path, "npm_config_update_notifier": "false"}
    subprocess.run(["npm", *arguments], cwd=folder, env=env, check=True)


def _has_node() -> bool:
    """Whether it is one of the `engines` in canvas/package.json."""
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    printed = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    version = tuple(map(int, re.findall(r"\d+", printed)[:2]))
    return (20, 19) <= version < (21, 0) or version >= (22, 12)


def _fetch_node() -> Path:
    # By its path, since a build has none of the dependencies that importing `tracewalk` needs.
    programs = runpy.run_path(str(ROOT / "tracewalk/dev/programs.py"))
    alternative = "Without a network, put Node 22.12 or later, with npm, on PATH."
    try:
        return asyncio.run(
            programs["fetch"](programs["Package"]("nodejs", PINNED_NODE, alternative))
        )
    except programs["FetchError"] as error:
        sys.exit(str(error))


if __name__ == "__main__":
    try:
        npm(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
