"""One signed attempt at a callback, through its adapter and within that adapter's limits."""

import asyncio
import time
from collections.abc import Awaitable
from datetime import timedelta

from activities.call import Caller
from activities.http.config import CallbacksConfig
from activities.secret import misconfigured
from api.access.webhooks import StandardWebhooks, check_keys
from api.callbacks.schemas import Notice
from api.callbacks.tables import CallbackRow
from dagdefs.calls import UNUSABLE_SUCCESS, Call, CallError, Delivery, Effect
from dagdefs.values import dump_json

LONGEST = timedelta(seconds=90)
"""For an attempt, with the wait for its turn."""
_SCHEME = StandardWebhooks()


def config_of(caller: Caller, adapter: str) -> CallbacksConfig | None:
    """None if the operator has taken it away since the flow was published."""
    try:
        config: CallbacksConfig | None = getattr(caller.find(adapter)[0].config, "callbacks", None)
    except CallError:
        return None
    return config


async def post(caller: Caller, callback: CallbackRow, notice: Notice) -> None:
    """Raises CallError unless the receiver answers with 2xx."""
    adapter, gate = caller.find(callback.adapter)
    if (config := config_of(caller, callback.adapter)) is None:
        raise misconfigured(f"The adapter `{callback.adapter}` has no `callbacks`.")
    try:
        async with asyncio.timeout(LONGEST.total_seconds()), gate.turn():
            await _within(config.timeout_ms, adapter.call(_signed(callback, notice, config)))
    except TimeoutError:
        message = "The callback waited too long for its turn at the adapter."
        raise CallError("adapter_busy", message, Delivery.UNKNOWN, retryable=True) from None
    except CallError as error:
        failure = error.failure  # What is not even HTTP has such a code too, but is no answer.
        if not (failure.code in UNUSABLE_SUCCESS and failure.delivery is Delivery.ANSWERED):
            raise


async def _within(timeout_ms: int, call: Awaitable[object]) -> None:
    try:
        await asyncio.wait_for(call, timeout_ms / 1000)
    except TimeoutError:
        message = f"The receiver took longer than {timeout_ms} ms."
        raise CallError("timeout", message, Delivery.UNKNOWN, retryable=True) from None


def _signed(callback: CallbackRow, notice: Notice, config: CallbacksConfig) -> Call:
    body = notice.model_dump(mode="json")
    headers = _SCHEME.sign(_keys(config), callback.id, time.time(), dump_json(body))
    return Call(
        node_id="callback",
        adapter=callback.adapter,
        args={"method": "POST", "path": callback.path, "headers": headers, "body": body},
        effect=Effect.IDEMPOTENT,
        timeout_ms=config.timeout_ms,
        idempotency_key=callback.id,
    )


def _keys(config: CallbacksConfig) -> list[bytes]:
    try:
        keys = [_SCHEME.key(secret.reveal().strip()) for secret in config.secrets]
        check_keys(keys)
    except ValueError:
        raise misconfigured("A callback's secret should be 16 bytes or more, in base64.") from None
    return keys
