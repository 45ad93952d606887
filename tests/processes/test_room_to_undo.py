from dagdefs import limits
from tests.flows import flow, undone


async def test_a_run_stops_while_its_history_has_room_to_undo_it(product, monkeypatch):
    names = [f"c{n}" for n in range(30)]
    await product.publish(flow(" -> ".join(["req", *names]), **dict.fromkeys(names, undone("/x"))))
    monkeypatch.setattr(limits, "HISTORY_EVENTS", 150)
    reply = await product.call(None)
    trace = await product.ended(reply.request_id)
    assert (reply.json["code"], trace["compensation"]) == ("too_large", "ok")
    history = await product.handle(reply.request_id).fetch_history()
    assert 120 < len(history.events) < 180
