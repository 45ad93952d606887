"""Serve the backends that the example flows call."""

import importlib.util
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from tracewalk.dev.ports import LOOPBACK

URL_VARIABLE = "DEMO_URL"


@dataclass(frozen=True)
class Demo:
    url: str
    adapters_file: Path
    flows_dir: Path


@asynccontextmanager
async def demo() -> AsyncIterator[Demo]:
    """Serve the backends on a free port, and put their URL where the adapters file reads it."""
    examples = _examples_dir()
    runner = web.AppRunner(_load(examples / "backends.py"), access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, LOOPBACK, 0).start()
        url = f"http://{LOOPBACK}:{runner.addresses[0][1]}"
        with _exported(url):
            yield Demo(url, examples / "adapters.yaml", examples / "flows")
    finally:
        await runner.cleanup()


def _examples_dir() -> Path:
    """A wheel carries the examples inside this package. In a checkout they lie beside it."""
    package = Path(__file__).parents[1]
    packaged = package / "examples"
    return packaged if packaged.is_dir() else package.parent / "examples"


def _load(backends: Path) -> web.Application:
    spec = importlib.util.spec_from_file_location("demo_backends", backends)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    app: web.Application = module.demo_backends()
    return app


@contextmanager
def _exported(url: str) -> Iterator[None]:
    previous = os.environ.get(URL_VARIABLE)
    os.environ[URL_VARIABLE] = url
    try:
        yield
    finally:
        if previous is None:
            del os.environ[URL_VARIABLE]
        else:
            os.environ[URL_VARIABLE] = previous
