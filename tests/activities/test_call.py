import asyncio
import contextlib
from datetime import UTC, datetime

import pytest
from temporalio.activity import ActivityCancellationDetails as Why
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory
from temporalio.testing import ActivityEnvironment

from activities.sending import not_sent_yet, sending
from dagdefs import limits
from dagdefs.calls import WORKER_LOST, CallError, Delivery, Effect
from tests.activities.calling import failure_of, until, verdict
from tests.activities.scripted import Held, echo, scripted


@pytest.fixture
def held():
    return Held()


@pytest.fixture
def environment():
    return ActivityEnvironment()


async def test_a_report_carries_the_result_its_run_and_its_times(dial):
    async def slowly(call):
        await asyncio.sleep(0.05)
        return [1]

    before = datetime.now(UTC)
    report = await scripted(dial, slowly).start()
    assert (report.value, report.request_id, report.inline_bytes) == ([1], "run-1", 1234)
    assert report.failure is None
    assert before <= report.started_at <= datetime.now(UTC)
    assert report.duration_ms >= 49


async def test_a_failure_is_final_quiet_and_free_of_its_causes(dial, caplog):
    async def fail(call):
        raise CallError("no_stock", "Sold out.", Delivery.ANSWERED) from OSError("s3cret")

    with pytest.raises(ApplicationError) as raised:
        await scripted(dial, fail).start()
    error = raised.value
    assert (error.type, error.message, error.non_retryable) == ("no_stock", "Sold out.", True)
    assert error.category is ApplicationErrorCategory.BENIGN
    assert (error.__cause__, error.__context__) == (None, None)
    [logged] = caplog.records
    assert logged.message == "A call failed: Sold out."
    where = (logged.request_id, logged.node, logged.adapter, logged.code)
    assert where == ("run-1", "n", "A", "no_stock")


async def test_an_unknown_adapter_is_refused(dial):
    failure = await scripted(dial, echo).failure(adapter="B")
    assert verdict(failure) == ("unknown_adapter", Delivery.REFUSED, False)


@pytest.mark.parametrize("kind", [KeyError, TimeoutError, asyncio.CancelledError])
async def test_an_adapters_own_exception_is_told_by_type_and_place(dial, caplog, kind):
    failure = await scripted(dial, echo).failure({"error": kind("s3cret")})
    assert verdict(failure) == ("adapter_error", Delivery.UNKNOWN, False)
    assert kind.__name__ in failure.message
    assert "scripted.py" in caplog.text
    assert "s3cret" not in failure.message + caplog.text


@pytest.mark.parametrize("value", [{1}, float("nan"), {1: 2}, (1,), b"a", "\ud800"], ids=ascii)
async def test_a_result_that_is_not_json_fails(dial, value):
    failure = await scripted(dial, echo).failure({"value": value})
    assert verdict(failure) == ("invalid_response", Delivery.ANSWERED, False)


async def test_a_result_past_a_limit_fails(dial):
    endless = []
    endless.append(endless)
    for value in (endless, ["x" * limits.MIB] * 21):
        assert (await scripted(dial, echo).failure({"value": value})).code == "too_large"


async def test_a_timeout_stops_the_adapter_and_leaves_the_outcome_unknown(dial, held):
    failure = await scripted(dial, held).failure(timeout_ms=50, effect=Effect.UNSAFE)
    assert verdict(failure) == ("timeout", Delivery.UNKNOWN, True)
    await until(lambda: held.stopped)


async def test_an_adapter_that_ignores_its_timeout_can_neither_delay_nor_belie_the_report(dial):
    reported, steps = asyncio.Event(), []

    async def stubborn(call):
        not_sent_yet()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.sleep(600)
        await reported.wait()
        steps.append("ready")
        sending()
        steps.append("sent")

    failure = await scripted(dial, stubborn).failure(timeout_ms=50)
    assert verdict(failure) == ("timeout", Delivery.REFUSED, True)
    reported.set()
    await until(lambda: steps)
    assert steps == ["ready"]


async def test_a_call_heartbeats_while_it_waits_its_turn(dial, held, environment, monkeypatch):
    monkeypatch.setattr("activities.call.HEARTBEAT_SECONDS", 0.02)
    beats = []
    environment.on_heartbeat = lambda: beats.append(1)
    phone = scripted(dial, held, concurrency=1)
    first = phone.start()
    waiting = phone.start(environment=environment)
    await until(lambda: len(beats) >= 2)
    held.released.set()
    await asyncio.gather(first, waiting)
    beats.clear()
    await asyncio.sleep(0.1)
    assert beats == []


async def test_a_quick_call_sends_no_heartbeat(dial, environment):
    beats = []
    environment.on_heartbeat = lambda: beats.append(1)
    await scripted(dial, echo).start(environment=environment)
    assert beats == []


async def test_a_cancelled_read_stops(dial, held, environment):
    running = scripted(dial, held).start(environment=environment)
    await until(lambda: held.begun)
    environment.cancel()
    with pytest.raises(asyncio.CancelledError):
        await running
    await until(lambda: held.stopped)


@pytest.mark.parametrize("effect", [Effect.IDEMPOTENT, Effect.UNSAFE])
async def test_a_cancelled_write_finishes_and_reports(dial, held, environment, effect):
    running = scripted(dial, held).start(environment=environment, effect=effect)
    await until(lambda: held.begun)
    environment.cancel()
    await asyncio.sleep(0.02)
    held.released.set()
    assert (await running).value == "done"


async def test_a_cancelled_write_still_times_out(dial, held, environment):
    phone = scripted(dial, held)
    running = phone.start(environment=environment, effect=Effect.UNSAFE, timeout_ms=300)
    await until(lambda: held.begun)
    environment.cancel()
    assert (await failure_of(running)).code == "timeout"


async def test_a_write_cancelled_before_its_turn_is_never_sent(dial, held, environment):
    phone = scripted(dial, held, concurrency=1)
    first = phone.start(node_id="first")
    second = phone.start(node_id="second", environment=environment, effect=Effect.UNSAFE)
    await until(lambda: held.begun)
    environment.cancel()
    with pytest.raises(asyncio.CancelledError):
        await second
    held.released.set()
    await asyncio.gather(first, phone.start(node_id="third"))
    assert held.begun == ["first", "third"]


@pytest.mark.parametrize("why", [Why(worker_shutdown=True), Why(not_found=True)])
@pytest.mark.parametrize("effect", [Effect.READ, Effect.UNSAFE])
async def test_any_other_cancellation_is_a_lost_worker(dial, held, environment, why, effect):
    phone = scripted(dial, held, concurrency=1)
    begun, waiting = (phone.start(environment=environment, effect=effect) for _ in range(2))
    await until(lambda: held.begun)
    environment.cancel(why)
    assert await failure_of(begun) == WORKER_LOST
    assert verdict(await failure_of(waiting)) == ("worker_lost", Delivery.REFUSED, False)
