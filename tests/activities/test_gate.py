import asyncio
import time

from dagdefs.calls import CallError, Delivery
from tests.activities.calling import until, verdict
from tests.activities.scripted import Held, echo, scripted


def failing(*, retryable=True):
    return {"error": CallError("down", "Down.", Delivery.ANSWERED, retryable=retryable)}


async def test_calls_past_the_concurrency_wait_in_order_outside_their_timeout(dial):
    held = Held()
    phone = scripted(dial, held, concurrency=2)
    calls = [phone.start(node_id=name) for name in "ab"]
    calls += [phone.start(node_id=name, timeout_ms=400) for name in "cd"]
    await asyncio.sleep(0.5)
    assert held.begun == ["a", "b"]
    held.released.set()
    reports = await asyncio.gather(*calls)
    assert held.begun == ["a", "b", "c", "d"]
    assert reports[2].started_at > reports[0].started_at


async def test_a_call_with_no_turn_in_time_is_busy(dial):
    held = Held()
    phone = scripted(dial, held, concurrency=1, wait_ms=0)
    first = phone.start()
    await until(lambda: held.begun)
    assert verdict(await phone.failure()) == ("adapter_busy", Delivery.REFUSED, True)
    held.released.set()
    await first
    assert await phone.value() == "done"


async def test_a_failed_call_gives_its_turn_back(dial):
    phone = scripted(dial, echo, concurrency=1, wait_ms=0)
    await phone.failure(failing())
    assert await phone.value({"value": 1}) == 1


async def test_the_rate_spaces_calls_and_an_idle_spell_earns_no_burst(dial):
    async def now(call):
        return time.monotonic()

    phone = scripted(dial, now, rate_per_second=20)
    await phone.value()
    await asyncio.sleep(0.2)
    asked = time.monotonic()
    times = await asyncio.gather(*(phone.value() for _ in range(5)))
    assert all(begun - asked > turn * 0.05 - 0.01 for turn, begun in enumerate(times))


async def test_a_call_that_the_rate_holds_too_long_is_busy(dial):
    phone = scripted(dial, echo, rate_per_second=0.001, wait_ms=20)
    await phone.value()
    assert (await phone.failure()).code == "adapter_busy"


async def test_failures_in_a_row_open_the_circuit(dial):
    phone = scripted(dial, echo, circuit_breaker={"failures": 2})
    for reset in (phone.value(), phone.failure(failing(retryable=False))):
        assert (await phone.failure(failing())).code == "down"
        await reset
    assert [(await phone.failure(failing())).code for _ in range(2)] == ["down", "down"]
    assert verdict(await phone.failure()) == ("circuit_open", Delivery.REFUSED, False)


async def test_calls_that_were_waiting_when_the_circuit_opened_are_not_sent(dial):
    held = Held()
    phone = scripted(dial, held, concurrency=1, circuit_breaker={"failures": 1})
    failures = await asyncio.gather(*(phone.failure(timeout_ms=50) for _ in range(3)))
    assert [failure.code for failure in failures] == ["timeout", "circuit_open", "circuit_open"]


async def test_after_a_pause_one_trial_decides(dial):
    held = Held()
    phone = scripted(dial, held, circuit_breaker={"failures": 1, "open_ms": 500})
    await phone.failure(timeout_ms=10)
    await asyncio.sleep(0.51)
    assert (await phone.failure(timeout_ms=10)).code == "timeout"
    assert (await phone.failure()).code == "circuit_open"
    await asyncio.sleep(0.51)
    trial = phone.start()
    assert (await phone.failure()).code == "circuit_open"
    held.released.set()
    await trial
    assert await asyncio.gather(phone.value(), phone.value()) == ["done", "done"]
