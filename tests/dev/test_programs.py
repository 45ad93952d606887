"""Fetching, from a channel on disk."""

import asyncio
import hashlib
import io
import json
import shutil
import subprocess
import sys
import tarfile

import pytest
import rattler

from tracewalk.dev import programs
from tracewalk.dev.programs import FetchError, Package, fetch

GREETER = Package("greeter", "1.0", alternative="Set GREETER instead.")
SCRIPT = b"#!/bin/sh\necho hello\n"


@pytest.fixture
def channel(tmp_path, monkeypatch):
    folder = tmp_path / "channel"
    (folder / "noarch").mkdir(parents=True)
    archive = folder / "noarch" / "greeter-1.0-0.tar.bz2"
    record = {"name": "greeter", "version": "1.0", "build": "0", "build_number": 0}
    paths = [{"_path": "bin/greeter", "path_type": "hardlink", "size_in_bytes": len(SCRIPT)}]
    files = {
        "bin/greeter": SCRIPT,
        "info/index.json": json.dumps(record).encode(),
        "info/paths.json": json.dumps({"paths_version": 1, "paths": paths}).encode(),
    }
    with tarfile.open(archive, "w:bz2") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    record |= {"subdir": "noarch", "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    (folder / "noarch" / "repodata.json").write_text(
        json.dumps({"packages": {archive.name: record}})
    )
    monkeypatch.setattr(programs, "CHANNEL", folder.as_uri())
    return folder


def greeting(folder):
    return subprocess.check_output([folder / "greeter"], text=True)


async def test_a_fetched_program_needs_neither_the_channel_nor_rattler_again(
    channel, tmp_path, monkeypatch
):
    await fetch(GREETER, tmp_path)
    shutil.rmtree(channel)
    monkeypatch.setitem(sys.modules, "rattler", None)
    assert greeting(await fetch(GREETER, tmp_path)) == "hello\n"


async def test_fetches_at_the_same_time_install_once(channel, tmp_path, capsys):
    folders = await asyncio.gather(*(fetch(GREETER, tmp_path) for _ in range(3)))
    assert [greeting(folder) for folder in folders] == ["hello\n"] * 3
    assert capsys.readouterr().err.count("Fetching greeter 1.0") == 1


async def test_an_interrupted_install_is_done_again(channel, tmp_path, monkeypatch):
    install = rattler.install

    async def interrupted(records, prefix, **options):
        await install(records, prefix, **options)
        (prefix / "bin" / "greeter").unlink()
        raise asyncio.CancelledError

    with monkeypatch.context() as patch:
        patch.setattr(rattler, "install", interrupted)
        with pytest.raises(asyncio.CancelledError):
            await fetch(GREETER, tmp_path)
    assert greeting(await fetch(GREETER, tmp_path)) == "hello\n"


async def test_a_channel_out_of_reach_says_what_to_do_instead(channel, tmp_path):
    shutil.rmtree(channel)
    with pytest.raises(FetchError, match=r"(?s)Could not fetch greeter 1\.0.*Set GREETER instead"):
        await fetch(GREETER, tmp_path)
