"""Finds a real Chromium, or gets one."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

SETTING = "TRACEWALK_CHROMIUM"
NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


async def launch(playwright):
    return await playwright.chromium.launch(executable_path=find(playwright))


def find(playwright):
    with Path(__file__).open("rb") as lock:  # Test processes must not install it at once.
        fcntl.flock(lock, fcntl.LOCK_EX)
        return _find_or_install(playwright)


def _find_or_install(playwright):
    own = Path(playwright.chromium.executable_path)
    if found := os.environ.get(SETTING) or _on_path():
        return found
    if own.exists() or _run(
        sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"
    ):
        return own
    # A CI machine may reach its distribution's packages, but not Playwright's downloads.
    if os.geteuid() == 0 and shutil.which("apt-get"):
        _run("apt-get", "update")
        _run("apt-get", "install", "--yes", "--no-install-recommends", "chromium")
    if found := _on_path():
        return found
    raise RuntimeError(f"Could not get Chromium. Put it on PATH, or set {SETTING} to its path.")


def _on_path():
    return next(filter(None, map(shutil.which, NAMES)), None)


def _run(*command):
    quiet = {"DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, env=os.environ | quiet).returncode == 0
