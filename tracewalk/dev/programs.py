"""Fetch a program from conda-forge, once, into the user's cache.

This module imports nothing from the project, so that a build hook can load it by its path.
"""

import asyncio
import fcntl
import platform
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

CHANNEL = "conda-forge"


class FetchError(Exception):
    """A package could not be fetched. The message says why, and what to do instead."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    alternative: str
    """A sentence that tells the user how to do without the download."""


async def fetch(package: Package, cache: Path | None = None) -> Path:
    """Return the folder that holds the package's programs, downloading it on first use."""
    cache = cache or user_cache_path("tracewalk")
    prefix = cache / "programs" / f"{package.name}-{package.version}-{platform.machine()}"
    try:
        await _install_once(package, prefix, cache / "downloads")
    except Exception as error:  # Rattler's errors share no narrower base class.
        raise FetchError(
            f"Could not fetch {package.name} {package.version} from {CHANNEL} into {cache}: "
            f"{str(error).strip()}\n{package.alternative}"
        ) from error
    return prefix / "bin"


async def _install_once(package: Package, prefix: Path, downloads: Path) -> None:
    # Programs have their prefix written into them, so they cannot be installed elsewhere and then
    # moved into place. A marker, written last, tells a whole install from an interrupted one.
    complete = prefix / ".complete"
    if complete.exists():
        return
    async with _locked(prefix.parent / f"{prefix.name}.lock"):
        if not complete.exists():
            shutil.rmtree(prefix, ignore_errors=True)
            await _install(package, prefix, downloads)
            complete.touch()


@asynccontextmanager
async def _locked(path: Path) -> AsyncIterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        # Polled, because a thread that blocks in flock cannot be cancelled.
        while not try_lock(file.fileno()):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        yield


def try_lock(descriptor: int) -> bool:
    """Lock a file until every copy of the descriptor is closed. False if another holds it."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


async def _install(package: Package, prefix: Path, downloads: Path) -> None:
    import rattler  # Slow to import, and needed only the first time.

    print(f"Fetching {package.name} {package.version} from {CHANNEL}, once...", file=sys.stderr)
    records = await rattler.solve(
        [CHANNEL],
        [f"{package.name} =={package.version}"],
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)
