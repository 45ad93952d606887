from tests.archive.runs import archived, delete_history
from tests.resuming.incident import failed_orders, finished, resume


async def test_a_run_is_resumed_once_though_temporal_has_deleted_both_histories(product, backend):
    [old] = await failed_orders(product, backend)
    await archived(product, old)
    await delete_history(product.services, old)
    new = (await finished(product, old))["request_id"]
    await archived(product, new)
    await delete_history(product.services, new)

    again = (await resume(product, old)).json
    assert (again["request_id"], again["was_resumed_before"]) == (new, True)
    assert (await product.trace(new))["status"] == "ok"
    assert backend.names == ["charge", "ship", "ship"]
