"""A namespace needs the search attributes, or Temporal would refuse each run in turn."""

import asyncio
import logging
import time
from collections.abc import Iterable, Mapping
from datetime import timedelta

from temporalio.api.enums.v1 import IndexedValueType
from temporalio.api.operatorservice.v1 import (
    AddSearchAttributesRequest,
    ListSearchAttributesRequest,
)
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from tracewalk.errors import CommandError
from workflows.attributes import SEARCH_ATTRIBUTES
from workflows.runs import PROMPTLY

logger = logging.getLogger(__name__)

_TO_ADD = timedelta(seconds=60)  # Elasticsearch must change its mapping.
_TO_REFRESH_S = 70  # Two seconds on SQL, and a minute on Elasticsearch.
_REFUSALS = (RPCStatusCode.UNAUTHENTICATED, RPCStatusCode.PERMISSION_DENIED)


async def check_namespace(client: Client) -> None:
    try:
        missing = await _missing(client, SEARCH_ATTRIBUTES)
    except RPCError as error:  # Temporal Cloud does not let us ask.
        await _check_access(client)
        logger.info("Temporal does not list its search attributes: %s", error.message)
        return
    if missing:
        raise CommandError(
            f"The Temporal namespace `{client.namespace}` lacks the search attributes "
            f"{_listed(missing)}. Add them with `tracewalk temporal register`."
        )


async def register_attributes(client: Client) -> list[str]:
    """Gives those that were added."""
    try:
        return await add_missing(client, SEARCH_ATTRIBUTES)
    except RPCError as error:
        await _check_access(client)
        raise CommandError(
            f"Temporal did not add the search attributes: {error.message}\n"
            f"On Temporal Cloud, add them in the namespace's settings: "
            f"{_listed(SEARCH_ATTRIBUTES)}."
        ) from None


async def add_missing(client: Client, wanted: Mapping[str, str]) -> list[str]:
    if missing := await _missing(client, wanted):
        types = {name: _type(wanted[name]) for name in missing}
        request = AddSearchAttributesRequest(namespace=client.namespace, search_attributes=types)
        await client.operator_service.add_search_attributes(request, timeout=_TO_ADD)
    await _until_usable(client, wanted)
    return missing


async def _until_usable(client: Client, names: Iterable[str]) -> None:
    """Temporal refuses a new attribute, in a query as in a start, until it refreshes its cache."""
    query = " AND ".join(['WorkflowId = "none"', *(f"{name} IS NOT NULL" for name in names)])
    give_up_at = time.monotonic() + _TO_REFRESH_S
    while True:
        try:
            await client.count_workflows(query, rpc_timeout=PROMPTLY)
            return
        except RPCError as error:
            if error.status is not RPCStatusCode.INVALID_ARGUMENT or time.monotonic() > give_up_at:
                raise
        await asyncio.sleep(0.2)


async def _missing(client: Client, wanted: Mapping[str, str]) -> list[str]:
    request = ListSearchAttributesRequest(namespace=client.namespace)
    listing = await client.operator_service.list_search_attributes(request, timeout=PROMPTLY)
    known = listing.custom_attributes
    if wrong := [name for name in wanted if name in known and known[name] != _type(wanted[name])]:
        raise CommandError(
            f"The Temporal namespace `{client.namespace}` has search attributes of the wrong type. "
            f"Tracewalk needs {_listed(wrong, wanted)}. Use another namespace, or remove them with "
            "`temporal operator search-attribute remove` and run `tracewalk temporal register`."
        )
    return [name for name in wanted if name not in known]


async def _check_access(client: Client) -> None:
    """Any client that may use a namespace may describe it."""
    name = client.namespace
    try:
        request = DescribeNamespaceRequest(namespace=name)
        await client.workflow_service.describe_namespace(request, timeout=PROMPTLY)
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND:
            advice = "Create it, or set TRACEWALK_TEMPORAL_NAMESPACE."
            raise CommandError(f"Temporal has no namespace `{name}`. {advice}") from None
        if error.status in _REFUSALS:
            raise CommandError(
                f"Temporal refuses access to the namespace `{name}`: {error.message}\n"
                "Check TRACEWALK_TEMPORAL_API_KEY, or the client certificate."
            ) from None


def _type(kind: str) -> IndexedValueType.ValueType:
    return IndexedValueType.Value(f"INDEXED_VALUE_TYPE_{kind.upper()}")


def _listed(names: Iterable[str], kinds: Mapping[str, str] = SEARCH_ATTRIBUTES) -> str:
    return ", ".join(f"{name} ({kinds[name]})" for name in names)
