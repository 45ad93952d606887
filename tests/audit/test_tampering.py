"""Each way to alter an export is caught, and the record is named."""

import copy
import json

import pytest

from api.audit.canonical import canonical, link
from api.audit.contents import Unverified
from api.audit.keys import KeyFile
from api.audit.verify import verify
from tests.archive.runs import ORDER, order
from tests.audit.exports import export, records, trusted, verified
from tests.servers.backend import ScriptedBackend
from tests.servers.product import running_product


@pytest.fixture(scope="module")
async def exported(temporal_address, tmp_path_factory):
    """A publish, three runs and an export, each with its own checkpoint. And the second run."""
    async with ScriptedBackend() as backend:
        adapters = {"Backend": {"kind": "http", "base_url": backend.url}}
        folder = tmp_path_factory.mktemp("audit")
        async with running_product(temporal_address, folder, adapters) as product:
            await product.publish(ORDER)
            ids = []
            for tier in ("premium", "standard", "Müller\u2028"):
                await product.get("/v1/audit/checkpoint")
                ids.append((await product.call(order(tier=tier, n=[10**30, 1e-7]))).request_id)
            await product.get("/v1/audit/checkpoint")
            whole = await export(product)
            return whole, await export(product, request_id=ids[1]), await trusted(product)


@pytest.fixture
def log(exported):
    return copy.deepcopy(exported[0])


@pytest.fixture
def fails(exported):
    def check(lines, words):
        with pytest.raises(Unverified, match=words):
            verified(lines, exported[2])

    return check


def changes(value):
    """A copy of `value` for each single field that can be changed, removed or added."""
    if isinstance(value, dict):
        yield value | {"added": 1}
        for key, member in value.items():
            yield {name: it for name, it in value.items() if name != key}
            yield from (value | {key: it} for it in changes(member))
    elif isinstance(value, list):
        for index, member in enumerate(value):
            yield value[:index] + value[index + 1 :]
            yield from ([*value[:index], it, *value[index + 1 :]] for it in changes(member))
    elif isinstance(value, str):
        yield value[:-1] + ("1" if value.endswith("0") else "0")
    else:
        yield 1 if value is None else value * 2 + 1


def test_an_untouched_export_verifies_and_its_decisions_are_evaluated_again(exported):
    whole, one_run, keys = exported
    assert (verified(whole, keys).records, verified(whole, keys).decisions) == (5, {None: 3})
    assert (verified(one_run, keys).records, verified(one_run, keys).decisions) == (2, {None: 1})


@pytest.mark.parametrize("which", [0, 1], ids=["whole", "one_run"])
def test_no_field_of_any_line_can_be_changed_removed_or_added(exported, fails, which):
    lines = exported[which]
    for index, line in enumerate(lines):
        for changed in changes(line):
            fails([*lines[:index], changed, *lines[index + 1 :]], ".")


@pytest.mark.parametrize("which", [0, 1], ids=["whole", "one_run"])
def test_no_line_can_be_removed_repeated_or_moved_and_no_end_cut(exported, fails, which):
    lines = exported[which]
    for at in range(len(lines)):
        fails(lines[:at] + lines[at + 1 :], ".")
        fails(lines[: at + 1] + lines[at:], ".")
        fails(lines[:at], "cut off|lost its head")
        fails(lines[at + 1 :], "lost its head")
        if at:
            fails([*lines[: at - 1], lines[at], lines[at - 1], *lines[at + 1 :]], ".")


def test_a_changed_event_is_named(log, fails):
    event = records(log)[2]["event"]
    event["composite_trace"]["branch_taken"]["d"] = "yes"
    fails(log, rf"Record 3 \(run {event['request_id']}\) was changed")


def test_a_change_is_named_even_if_its_hash_is_made_to_fit(log, fails):
    record = records(log)[2]
    record["event"]["actor"] = "someone else"
    record["hash"] = link(3, record["previous"], canonical(record["event"]))
    fails(log, "Record 3 is not what its checkpoint signed")


def test_changed_evidence_is_named(log, fails):
    records(log)[2]["parts"]["values"]["data"]["evidence"]["d"]["found"] = "basic"
    fails(log, "Record 3 .* has data that was changed, in `values`")


def test_a_changed_definition_is_named(log, fails):
    records(log)[1]["plan"]["definition"]["nodes"][2]["value"] = "gold"
    fails(log, "Record 2 .* has a definition that was changed")


def test_data_removed_with_no_erase_event_is_named(log, fails):
    del records(log)[3]["parts"]
    fails(log, "Record 4 .* no erase event")


def test_a_removed_repeated_or_moved_record_is_named(log, fails):
    at, third, fourth = log.index(records(log)[2]), records(log)[2], records(log)[3]
    fails(log[:at] + log[at + 1 :], "Record 3 is missing")
    fails(log[:at] + log[at + 2 :], "Record 3 is missing")
    fails(log[: at + 1] + log[at:], "Record 3 .* is repeated")
    fails([*log[:at], fourth, log[at + 1], third, *log[at + 3 :]], "Record 3 is missing, or out of")
    fails(log[: at + 2], "cut off after record 3")
    fails(log[: at + 2] + log[-1:], "lost its tail, after record 3")


def test_a_line_that_is_cut_or_says_a_thing_twice_is_named(exported, log):
    text = [json.dumps(line).encode() for line in log]
    twice = text[3].replace(b'"status"', b'"status": "failed", "status"', 1)
    for damaged in (text[3][:-20], twice, b"\xff"):
        with pytest.raises(Unverified, match="Line 4, after record 1"):
            verify([*text[:3], damaged, *text[4:]], exported[2])


def test_another_key_is_refused(log, tmp_path):
    (file := KeyFile(tmp_path / "key.pem")).create()
    with pytest.raises(Unverified, match="another key"):
        verified(log, file.read().public)
