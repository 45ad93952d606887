"""Checks at start that a Temporal namespace can take runs, or each would be refused in turn."""

from temporalio.api.operatorservice.v1 import ListSearchAttributesRequest
from temporalio.client import Client
from temporalio.service import RPCError, RPCStatusCode

from tracewalk.errors import CommandError
from workflows.attributes import SEARCH_ATTRIBUTES
from workflows.runs import PROMPTLY


async def check_namespace(client: Client) -> None:
    name = client.namespace
    try:
        known = await client.operator_service.list_search_attributes(
            ListSearchAttributesRequest(namespace=name), timeout=PROMPTLY
        )
    except RPCError as error:
        if error.status is RPCStatusCode.NOT_FOUND or "not found" in error.message:
            advice = "Create it, or set TRACEWALK_TEMPORAL_NAMESPACE."
            raise CommandError(f"Temporal has no namespace `{name}`. {advice}") from None
        return  # A hosted server may not let us ask.
    if flags := [
        f"--name {attribute} --type {kind}"
        for attribute, kind in SEARCH_ATTRIBUTES.items()
        if attribute not in known.custom_attributes
    ]:
        raise CommandError(
            f"The Temporal namespace `{name}` lacks search attributes. Add them with:\n"
            f"  temporal operator search-attribute create --namespace {name} {' '.join(flags)}"
        )
