"""Tell whether a Temporal server that is starting can take a run yet."""

from collections.abc import Mapping
from datetime import timedelta

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import (
    AddSearchAttributesRequest,
    ListSearchAttributesRequest,
)
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from tracewalk.dev.ports import LOOPBACK, is_listening

_RPC_TIMEOUT = timedelta(seconds=2)


async def is_ready(port: int, search_attributes: Mapping[str, str]) -> bool:
    """Check the `default` namespace, and add any search attribute that it lacks."""
    if not is_listening(port):
        return False
    try:
        client = await Client.connect(f"{LOOPBACK}:{port}")
        await _add_missing(client, search_attributes)
        await _reach_history(client)
    except (RuntimeError, RPCError):  # The SDK reports a failed connection as a RuntimeError.
        return False
    return True


async def _add_missing(client: Client, search_attributes: Mapping[str, str]) -> None:
    """The server's own flag registers attributes only in a new database."""
    operator = client.operator_service
    known = await operator.list_search_attributes(
        ListSearchAttributesRequest(namespace=client.namespace), timeout=_RPC_TIMEOUT
    )
    missing = {
        name: IndexedValueType.Value(f"INDEXED_VALUE_TYPE_{kind.upper()}")
        for name, kind in search_attributes.items()
        if name not in known.custom_attributes
    }
    if missing:
        await operator.add_search_attributes(
            AddSearchAttributesRequest(namespace=client.namespace, search_attributes=missing)
        )


async def _reach_history(client: Client) -> None:
    """The port opens before the history service is up. Only that service can say "not found"."""
    try:
        await client.get_workflow_handle("readiness-probe").describe(rpc_timeout=_RPC_TIMEOUT)
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise
