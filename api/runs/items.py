"""Pages through the items of a for-each, which are the nodes of its batches."""

import contextlib
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter, Query

from api.access.roles import Permission, needs
from api.audit.parts import Part
from api.errors import not_found, problems
from api.parameters import RequestIdInPath
from api.runs.reading import find_record
from api.runs.schemas import Item, ItemList
from api.services import Services, Using
from dagdefs import limits
from dagdefs.trace import NodeData, NodeStatus, NodeTrace
from workflows.runs import RunNotFound

router = APIRouter(prefix="/v1/runs", tags=["runs"], responses=problems(404, 410, 422, 503))


@router.get("/{request_id}/nodes/{node_id}/items", dependencies=[needs(Permission.READ_RUNS)])
async def list_items(
    request_id: RequestIdInPath,
    node_id: str,
    using: Using,
    start: Annotated[int, Query(ge=0, le=limits.ITEMS, description="The first index.")] = 0,
    limit: Annotated[int, Query(ge=1, le=limits.BATCH_ITEMS)] = 50,
    status: NodeStatus | None = None,
) -> ItemList:
    """In the order of the list. The items of a batch that has not begun are not among them."""
    nodes = (await find_record(using, request_id)).trace.nodes
    node = next((it for it in nodes if it.node_id == node_id and it.type == "flow.foreach"), None)
    if node is None:
        raise not_found("The run has no for-each with that id.")
    page: list[Item] = []
    async with contextlib.aclosing(_items(using, node, start)) as items:
        async for item in items:
            if status in (None, item.node.status):
                if len(page) == limit:
                    return ItemList(items=page, next_start=item.index)
                page.append(item)
    return ItemList(items=page, next_start=None)


async def _items(using: Services, node: NodeTrace, start: int) -> AsyncGenerator[Item]:
    for number, batch_id in enumerate(node.sub_runs or ()):
        first = number * limits.BATCH_ITEMS
        if first + limits.BATCH_ITEMS <= start:
            continue
        try:
            batch = await find_record(using, batch_id, Part.PAYLOADS)
        except RunNotFound:  # Temporal has yet to start it.
            return
        for index, job in enumerate(batch.trace.nodes[1:], first):
            if index >= start:
                data = batch.data.get(job.node_id, NodeData())
                yield Item(
                    index=index, batch=batch_id, node=job, calls=data.calls, output=data.output
                )
