"""Temporal is up, and turns a request down: sending it again would not help."""

import pytest
from temporalio.service import RPCError, RPCStatusCode

from tests.api.replies import ECHO, problem
from tests.resuming.incident import begin_job, failed_orders, job_end
from workflows.runs import RunNotFound, TemporalRefused, TemporalUnavailable, temporal_errors

TOO_LONG = "q" * 2_000


async def test_a_refused_start_is_no_outage_and_its_cause_is_logged(product, monkeypatch, caplog):
    await product.publish(ECHO)
    with monkeypatch.context() as patch:
        patch.setattr(product.services.runs, "task_queue", TOO_LONG)
        reply = await product.call(headers={"Idempotency-Key": "k"})
    assert problem(reply) == (500, "temporal_refused")
    assert "Retry-After" not in reply.headers
    assert "length exceeds limit" in caplog.text
    resent = await product.call(headers={"Idempotency-Key": "k"})
    assert (resent.status, resent.request_id) == (200, reply.request_id)


async def test_a_bulk_resume_reports_a_refused_run_and_ends(product, backend, monkeypatch):
    await failed_orders(product, backend)
    monkeypatch.setattr(product.services.runs, "task_queue", TOO_LONG)
    job = await job_end(product, await begin_job(product))
    assert [it["code"] for it in job["refusals"]] == ["temporal_refused"]


@pytest.mark.parametrize(
    ("status", "message", "kind"),
    [
        (RPCStatusCode.NOT_FOUND, "workflow not found", RunNotFound),
        (RPCStatusCode.NOT_FOUND, "Namespace shop is not found.", TemporalRefused),
        (RPCStatusCode.PERMISSION_DENIED, "Request unauthorized.", TemporalRefused),
        (RPCStatusCode.RESOURCE_EXHAUSTED, "namespace rate limit exceeded", TemporalUnavailable),
        (RPCStatusCode.FAILED_PRECONDITION, "Namespace is not active.", TemporalUnavailable),
    ],
)
def test_only_an_error_that_may_pass_is_an_outage(status, message, kind):
    with pytest.raises(kind) as raised, temporal_errors():
        raise RPCError(message, status, b"")
    assert raised.type is kind
