"""`tracewalk dev --flows` publishes each save."""

import json
import shutil

import pytest

from tests.api.replies import answering
from tests.flows import decision, flow, node
from tests.servers.processes import Dev, write_json
from tests.waiting import until


def calling(name):
    return flow("req -> call -> res", call=node("flow.call", flow=name))


@pytest.fixture(scope="module")
async def dev(tmp_path_factory, temporal_address):
    folder = tmp_path_factory.mktemp("reloading")
    write_json(folder / "flows/first.json", answering("at the start"))
    write_json(folder / "flows/a.json", calling("z"))
    write_json(folder / "flows/z.json", answering("from z"))
    env = {"TRACEWALK_TEMPORAL_ADDRESS": temporal_address, "TRACEWALK_TASK_QUEUE": "reloading"}
    async with Dev(folder, "--flows", "flows", env=env) as server:
        yield server


async def answers(dev, name, body):
    async def probe():
        return (await dev.api.call(name=name)).json == body

    await until(probe, f"`{name}` to answer {body}")


async def test_a_save_in_place_or_by_renaming_is_published_once(dev):
    path = dev.folder / "flows/first.json"
    await answers(dev, "first", "at the start")
    write_json(path, answering("in place"))
    await answers(dev, "first", "in place")
    path.rename(path.with_suffix(".json~"))
    write_json(path.with_name(".first.tmp.json"), answering("renaming")).rename(path)
    await answers(dev, "first", "renaming")
    assert (await dev.api.get("/v1/flows/first"))["latest_version"] == 3


async def test_a_broken_file_is_reported_and_its_last_good_version_goes_on(dev):
    path = write_json(dev.folder / "flows/fragile.yaml", answering("good"))
    await answers(dev, "fragile", "good")
    path.write_text(json.dumps(answering("bad") | {"mode": "quick"}))
    await dev.says("flows/fragile.yaml is not published")
    assert (await dev.api.call(name="fragile")).json == "good"
    write_json(path, answering("mended"))
    await answers(dev, "fragile", "mended")
    assert dev.output.count("flows/fragile.yaml:1: invalid_definition: `mode`") == 1


async def test_a_flow_is_published_once_the_flow_that_it_calls_is(dev):
    assert (await dev.api.call(name="a")).json == "from z"
    write_json(dev.folder / "flows/early.json", calling("late"))
    await dev.says("flows/early.json:1: unknown_flow")
    write_json(dev.folder / "flows/late.json", answering("at last"))
    await answers(dev, "early", "at last")


async def test_a_save_shows_its_warnings(dev):
    silent = flow("req -> d.yes -> res", d=decision("tier", "eq", "gold"))
    write_json(dev.folder / "flows/silent.json", silent)
    await dev.says("flows/silent.json:1: no_response: When `d` takes `no`")


async def test_the_folder_may_be_replaced_and_a_flow_outlives_its_file(dev):
    write_json(dev.folder / "flows/old.json", answering("old"))
    await answers(dev, "old", "old")
    shutil.rmtree(dev.folder / "flows")
    write_json(dev.folder / "flows/new.json", answering("new"))
    await answers(dev, "new", "new")
    assert (await dev.api.call(name="old")).json == "old"
