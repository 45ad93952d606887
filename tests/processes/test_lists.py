from tests.flows import each, flow, undone
from tests.servers.backend import Answer
from tests.waiting import until


async def test_triage_counts_what_was_undone_and_batches_are_listed_only_by_name(product, backend):
    backend.script("ship", Answer(status=400))
    await product.run(flow("req -> n -> ship", n=each(undone("/undo"))), [1])
    await product.call([])

    async def flows(**query):
        return [run["flow"] for run in (await product.get("/v1/runs", **query))["runs"]]

    await until(lambda: flows(flow="example:n"), "the batch")
    assert await flows() == ["example", "example"]
    (group,) = (await product.get("/v1/triage/failures"))["groups"]
    assert (group["count"], group["compensated"]) == (2, 1)
