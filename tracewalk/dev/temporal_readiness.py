"""Tell whether a Temporal server that is starting can take a run yet."""

from collections.abc import Mapping
from datetime import timedelta

from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from tracewalk.dev.ports import LOOPBACK, is_listening
from tracewalk.namespace import add_missing

_RPC_TIMEOUT = timedelta(seconds=2)


async def is_ready(port: int, search_attributes: Mapping[str, str]) -> bool:
    """Check the `default` namespace, and add any search attribute that it lacks."""
    if not is_listening(port):
        return False
    try:
        client = await Client.connect(f"{LOOPBACK}:{port}")
        # The server's own flag registers attributes only in a new database.
        await add_missing(client, search_attributes)
        await _reach_history(client)
    except (RuntimeError, RPCError):  # The SDK reports a failed connection as a RuntimeError.
        return False
    return True


async def _reach_history(client: Client) -> None:
    """The port opens before the history service is up. Only that service can say "not found"."""
    try:
        await client.get_workflow_handle("readiness-probe").describe(rpc_timeout=_RPC_TIMEOUT)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
