import functools
from datetime import UTC, datetime, timedelta

import pytest
from sqlmodel import update

from api.archive.tables import RunRow
from api.resumes import jobs
from tests.archive.runs import archived, events
from tests.resuming.incident import begin_job, failed_orders, groups, job_end, job_when
from tests.servers.backend import Answer
from tests.servers.product import running_product
from tests.waiting import PATIENCE_S


@pytest.fixture
def another(temporal_address, tmp_path, adapters, database_url, request):
    """Starts an API on the same database and task queue as every other of this test."""
    shared = {"database_url": database_url, "task_queue": request.node.name}
    return functools.partial(running_product, temporal_address, tmp_path, adapters, **shared)


async def test_two_apis_and_two_jobs_resume_each_run_once_and_report_those_in_doubt(
    another, backend
):
    async with another() as one, another() as two:
        await failed_orders(one, backend, 8)
        backend.script("charge", Answer(status=504))
        in_doubt = (await one.call({"order": 8})).request_id

        dry = await job_end(one, await begin_job(one, dry_run=True))
        assert (dry["total"], dry["accepted"], len(backend.arrivals)) == (9, 8, 17)
        for job_id in [await begin_job(one, rate=20), await begin_job(two, rate=20)]:
            job = await job_end(two, job_id)
            assert job["outcomes"] == {"ok": job["total"] - 1}
            [refusal] = job["refusals"]
            assert (refusal["request_id"], refusal["code"]) == (in_doubt, "needs_settling")
        assert (len(backend.seen("charge")), len(backend.seen("ship"))) == (9, 16)
        assert len(await events(one, kind="resume")) == 8
        assert [group["example"] for group in await groups(one)] == [in_doubt]


async def test_a_job_keeps_its_rate_and_outlives_the_api_that_took_it(
    another, backend, monkeypatch
):
    monkeypatch.setattr(jobs, "HOLD", timedelta(seconds=1))
    # With no drain, its end would lose the write of a run that it has just resumed.
    async with another(drain_seconds=PATIENCE_S) as first:
        await failed_orders(first, backend, 5)
        job_id = await begin_job(first, rate=2)
        await job_when(first, job_id, lambda job: job["accepted"])
        await first.services.database.write(jobs.take_batch)  # As a process that then dies.
    async with another() as second:
        job = await job_end(second, job_id)
        last = max(event["at"] for event in await events(second, kind="resume"))
    assert (job["outcomes"], len(backend.seen("charge"))) == ({"ok": 5}, 5)
    took = datetime.fromisoformat(last) - datetime.fromisoformat(job["created_at"])
    assert took >= timedelta(seconds=2)


async def test_a_job_takes_only_what_its_filter_names_and_can_be_stopped(product, backend):
    await failed_orders(product, backend, 3)
    release = backend.hold("charge")
    cancelled = (await product.call({"order": 3}, headers={"Prefer": "respond-async"})).request_id
    await backend.receives("charge", 4)
    await product.send("POST", f"/v1/runs/{cancelled}/cancel")
    release.set()
    await product.ended(cancelled)

    async def total(**filter):
        job_id = await begin_job(product, filter, dry_run=True)
        return (await product.get(f"/v1/resumes/{job_id}"))["total"]

    assert (await total(), await total(status="cancelled")) == (3, 1)
    assert await total(failed_node="ship", error_code="http_401", version=1) == 3
    assert await total(error_code="http_500") == await total(since="2999-01-01") == 0

    job_id = await begin_job(product, rate=0.01)
    await job_when(product, job_id, lambda job: job["accepted"])
    job = (await product.send("POST", f"/v1/resumes/{job_id}/stop")).json
    assert (job["accepted"], job["stopped"], job["waiting"]) == (1, 2, 0)
    await product.send("POST", f"/v1/resumes/{job_id}/stop")
    [stop] = await events(product, kind="stop_resumes")
    assert (stop["actor"], stop["flow"]) == ("local", "example")
    assert stop["detail"] == {"job": job_id, "count": 2}


async def test_a_job_takes_an_old_failure_only_if_triage_would_show_it(product, backend):
    old, _ = await failed_orders(product, backend, 2)
    await archived(product, old)
    ended = datetime.now(UTC) - timedelta(days=90)
    aging = update(RunRow).where(RunRow.request_id == old).values(closed_at=ended)
    await product.services.database.write(lambda session: session.exec(aging))

    after = (ended + timedelta(hours=1)).isoformat()
    for filter, count in [({}, 1), ({"since": "2000-01-01"}, 2), ({"until": after}, 1)]:
        job = await product.get(f"/v1/resumes/{await begin_job(product, filter, dry_run=True)}")
        [shown] = await groups(product, **filter)
        assert job["total"] == shown["count"] == count
    assert await groups(product, until="0001-01-01") == []
