"""The files and folders that an operator or an author names."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from dagdefs import limits
from tracewalk.errors import CommandError

FLOW_SUFFIXES = (".yaml", ".yml", ".json")
TEST_MARK = ".test"


def read_file(path: Path, most: int | None = limits.DEFINITION_BYTES) -> bytes:
    """One byte past `most` at the most, which is enough for its reader to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(-1 if most is None else most + 1)
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from error


def write_file(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from error


@contextlib.contextmanager
def replacing(path: Path | None) -> Iterator[IO[bytes]]:
    """Standard output, or a private file that takes the place of `path` only once it is whole."""
    if path is None:
        yield sys.stdout.buffer
        return
    try:
        if path.exists() and not path.is_file():  # A pipe or a device is written, not replaced.
            with path.open("wb") as file:
                yield file
            return
        with tempfile.TemporaryDirectory(dir=path.resolve().parent) as folder:
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                yield draft
            Path(draft.name).replace(path.resolve())
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def flow_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the flow files in it, which its tests and its adapters file are not."""
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := sorted(filter(_is_flow_file, path.glob("*"))):
            yield from found
        else:
            raise CommandError(f"{path} holds no {', '.join(FLOW_SUFFIXES)} flow file.")


def test_files(paths: Iterable[Path]) -> Iterator[Path]:
    """A folder stands for the test files in it and below it."""
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := sorted(filter(_is_document, path.rglob(f"*{TEST_MARK}.*"))):
            yield from found
        else:
            raise CommandError(f"{path} holds no *{TEST_MARK}.yaml file.")


def _is_flow_file(path: Path) -> bool:
    is_adapters = path.name.lower().startswith("adapters.")
    return _is_document(path) and not path.stem.endswith(TEST_MARK) and not is_adapters


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in FLOW_SUFFIXES and not path.name.startswith(".")


def make_data_dir(path: Path) -> None:
    """Histories hold requests and results, so all that this process writes is its user's alone."""
    os.umask(0o077)
    try:
        path.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path).close()
    except OSError as error:
        raise CommandError(
            f"Cannot keep data in {path}: {error.strerror}. Choose another with --data-dir."
        ) from error
