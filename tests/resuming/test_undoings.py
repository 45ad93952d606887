"""What a run shows once its failed compensation has been resumed."""

import pytest

from tests.flows import each, flow, undone
from tests.resuming.incident import finished
from tests.servers.backend import Answer


async def shown(product, request_id):
    """The compensation of the run and of its node, as each route gives it."""
    await product.services.recent.flush(patience_s=30)
    run = await product.get(f"/v1/runs/{request_id}")
    detail = await product.get(f"/v1/runs/{request_id}/nodes/lines")
    node = (await product.trace(request_id)).node("lines")
    return {run["compensation"], *(it["compensation"]["status"] for it in (node, detail["node"]))}


@pytest.mark.parametrize(("last_item", "at_last"), [(400, "ok"), (502, "unknown")])
async def test_a_failed_undoing_shows_until_a_resume_finishes_it_and_a_doubt_stays(
    product, backend, last_item, at_last
):
    backend.script("each", Answer(), Answer(status=last_item))
    backend.script("release", Answer(status=401), Answer(status=401), Answer())
    lines = each(undone("/release"), items="{{ request.body }}", concurrency=1)
    reply, trace = await product.run(flow("req -> lines", lines=lines), [1, 2])
    again = await finished(product, *trace.node("lines")["compensation"]["sub_runs"])
    assert await shown(product, reply.request_id) == {"failed"}
    await finished(product, again["request_id"])
    assert await shown(product, reply.request_id) == {at_last}
