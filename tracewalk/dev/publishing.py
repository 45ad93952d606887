"""Publishes folders of flows when `dev` starts, and the user's own again on each save."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Collection, Iterable
from pathlib import Path

from api.chores import repeat
from api.errors import ApiError
from api.flows import store
from api.flows.current import outlast_leases
from api.services import Services
from dagdefs.registry import REGISTRY
from dagdefs.warnings import warnings_about
from tracewalk.definitions import Rounds, flow_name, listed, problems_in
from tracewalk.errors import CommandError
from tracewalk.files import flow_files, read_file

logger = logging.getLogger(__name__)

_LOOK_EVERY_S = 0.2

Stamps = dict[Path, tuple[int, ...]]


async def publish_examples(services: Services, folder: Path) -> None:
    """An example that has been edited or retired since is left as it is."""
    rounds = Rounds(flow_files([folder]))
    for path in rounds:
        with rounds.trying(path), contextlib.suppress(ApiError):
            await _publish(services, path, [0])
    rounds.raise_faults()


@contextlib.asynccontextmanager
async def kept_published(services: Services, folder: Path) -> AsyncIterator[None]:
    """A broken file keeps it from starting. Later, one only leaves its last good version on."""
    watch = _Watch(services, folder)
    (await _publish_all(services, flow_files([folder]))).raise_faults()
    task = asyncio.create_task(repeat("Reloading flows", watch.publish_changes, _LOOK_EVERY_S))
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


class _Watch:
    """It looks at files by name, so a save by renaming or through a link is like any other."""

    def __init__(self, services: Services, folder: Path) -> None:
        self._services = services
        self._folder = folder
        self._seen = _stamps(folder)
        self._tried = dict(self._seen)
        self._waiting: list[Path] = []

    async def publish_changes(self) -> None:
        before, self._seen = self._seen, await asyncio.to_thread(_stamps, self._folder)
        # Half of a file may be a valid flow, so each must first be the same for two looks.
        still = {path: it for path, it in self._seen.items() if before.get(path) == it}
        saved = [path for path, it in still.items() if self._tried.get(path) != it]
        if not saved:
            return
        waiting = [path for path in self._waiting if path in still and path not in saved]
        rounds = await _publish_all(self._services, saved + waiting)
        self._tried |= still
        self._waiting = rounds.waiting()
        for path in (path for path in saved if path in rounds.faults):
            for line in str(rounds.faults[path]).splitlines():
                logger.error("%s", line)
            logger.error("%s is not published. Any earlier version goes on running.", path)


def _stamps(folder: Path) -> Stamps:
    """A file, or the whole folder, may be gone for a moment."""
    stamps: Stamps = {}
    with contextlib.suppress(CommandError):
        for path in flow_files([folder]):
            with contextlib.suppress(OSError):
                found = path.stat()
                stamps[path] = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return stamps


async def _publish_all(services: Services, paths: Iterable[Path]) -> Rounds:
    rounds = Rounds(paths)
    for path in rounds:
        with rounds.trying(path):
            await _publish(services, path, None)
    return rounds


async def _publish(services: Services, path: Path, expected: Collection[int] | None) -> None:
    source = read_file(path)
    with problems_in(path):
        name = await asyncio.to_thread(flow_name, path, source)
        plan = await asyncio.to_thread(REGISTRY.compile, source, services.adapters, name)
        flow, is_new = await services.database.write(
            lambda session: store.publish(session, plan, source, "dev", expected)
        )
    if is_new and flow.version > 1:
        await outlast_leases()
    if is_new:
        warnings = await asyncio.to_thread(warnings_about, plan, source)
        for line in listed(path, warnings).splitlines():
            logger.warning("%s", line)
        logger.info("Published %s, version %d", flow.name, flow.version)
