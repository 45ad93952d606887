"""Runs cases in memory, and back-tests through the API."""

import json
from datetime import UTC, datetime

from api.archive.packing import pack
from api.audit.tables import EventRow
from api.trials.cases import read_suite
from api.trials.checking import check_case
from api.trials.mocks import absent_flow
from api.trials.past_runs import Stored, past_run
from api.trials.tracing import record_of
from api.trials.verdicts import Judge
from dagdefs.linking import link
from dagdefs.plan import Pinned
from tests.dagdefs.driving import BUILT_IN, compiled
from tests.waiting import until


def linked(definition, **flows):
    def find(name):
        if name not in flows:
            return absent_flow(name)
        return Pinned(version=1, plan=compiled(flows[name], name=name))

    return BUILT_IN.load(link(compiled(definition, name="example"), find))


def checked(definition, flows=None, **case):
    file = json.dumps({"cases": [{"name": "it"} | case]}).encode()
    return check_case(linked(definition, **flows or {}), read_suite(file), 0)


def faults(definition, flows=None, **case):
    return [fault.message for fault in checked(definition, flows, **case).faults]


def archived(definition, **case):
    """The run of a case, as a back-test would get it from the archive."""
    ran = checked(definition, **case)
    entry = pack(record_of(ran.simulation, "test", ran.case.request, datetime.now(UTC)))
    parts = {part["name"]: part["data"] for part in entry.parts}
    return past_run(Stored(EventRow(**entry.event), entry.plan, parts), fetch=None)


def judged(draft, run, may_use_sensitive=True):
    return Judge(linked(draft), may_use_sensitive).verdict(run)


async def reports(client, draft, name="example", **query):
    reply = await client.send("POST", f"/v1/flows/{name}/backtest", json=draft, params=query)
    assert reply.status == 200, reply.body
    return [json.loads(line) for line in reply.body.splitlines()]


async def backtest(client, draft, name="example", **query):
    *_, last = await reports(client, draft, name, **query)
    assert last["is_finished"]
    return last


def idle(draft):
    """With a node more that does nothing, so that every run is simulated."""
    nodes, connections = [{"id": "idle", "type": "merge"}], [{"from": "req", "to": "idle"}]
    return draft | {
        "nodes": draft["nodes"] + nodes,
        "connections": draft["connections"] + connections,
    }


def findings(report):
    return {it["message"]: set(it["request_ids"]) for it in report["findings"]}


async def archive_has(client, *request_ids):
    """With their sub-runs."""
    wanted = list(request_ids)
    for request_id in wanted:
        for node in (await client.ended(request_id))["nodes"]:
            wanted += [*node.get("sub_runs", ()), *node.get("compensation", {}).get("sub_runs", ())]

    async def has_all():
        events = (await client.get("/v1/audit/events", kind="run", limit=1000))["events"]
        return {it["request_id"] for it in events}.issuperset(wanted)

    await until(has_all, "the archive")


async def recorded(client, definition, *bodies, name="example", **options):
    """Publishes a flow, and gives the request ids of its runs once they are archived."""
    await client.publish(definition, name)
    ids = [(await client.call(body, name, **options)).request_id for body in bodies]
    await archive_has(client, *ids)
    return ids


async def saved_case(client, request_id):
    reply = await client.send("GET", f"/v1/runs/{request_id}/case")
    assert reply.status == 200, reply.body
    return reply.body.decode()
