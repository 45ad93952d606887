"""Publishes folders of flows when `dev` starts."""

import contextlib
import logging
from collections.abc import Collection
from pathlib import Path

from api.errors import ApiError
from api.flows import store
from api.services import Services
from dagdefs.registry import REGISTRY
from tracewalk.definitions import flow_name, problems_in
from tracewalk.files import flow_files, read_file

logger = logging.getLogger(__name__)


async def publish_folder(services: Services, folder: Path) -> None:
    for path in flow_files([folder]):
        await _publish(services, path, None)


async def publish_examples(services: Services, folder: Path) -> None:
    """An example that has been edited or retired since is left as it is."""
    for path in flow_files([folder]):
        with contextlib.suppress(ApiError):
            await _publish(services, path, [0])


async def _publish(services: Services, path: Path, expected: Collection[int] | None) -> None:
    source = read_file(path)
    with problems_in(path):
        plan = REGISTRY.compile(source, services.adapters, flow_name(path, source))
    flow, is_new = await services.database.write(
        lambda session: store.publish(session, plan, source, "dev", expected)
    )
    if is_new:
        logger.info("Published %s, version %d", flow.name, flow.version)
