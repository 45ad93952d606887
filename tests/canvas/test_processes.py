"""Sub-flows, for-each, signals and compensation: drawn, replayed and answered."""

from playwright.async_api import expect

from tests.canvas.driving import published
from tests.flows import each, flow, node, post, undone
from tests.servers.backend import Answer
from tests.waiting import until

PAY = flow("req -> charge -> res", charge=post())
REASON = {
    "properties": {"note": {"type": "string"}, "urgent": {"type": "boolean", "default": True}},
    "required": ["note"],
}
ASK = node("wait.signal", approval=True, message="Pay <b>{{ input }}</b>?", payload_schema=REASON)
APPROVAL = flow("req -> ask.approved -> res", "ask.rejected -> res2", ask=ASK)


def link(canvas, name):
    return canvas.page.get_by_role("link", name=name, exact=True)


async def awaiting_approval(product, *amounts):
    started = [await product.start(APPROVAL, amount) for amount in amounts]

    async def are_listed():
        return len((await product.get("/v1/approvals"))["approvals"]) == len(amounts)

    await until(are_listed, "the approvals")
    return started


async def test_a_process_is_written_in_the_panels(canvas, product):
    await product.publish(PAY, "pay")
    nodes = {"w": node("wait.signal"), "n": each(flow="pay", input="{{ index }}")}
    await product.publish(flow("req -> w -> n -> res", res={"body": "{{ nodes.w }}"}, **nodes))
    await canvas.edit()
    await canvas.node("w").click()
    await canvas.field("Approval").check()
    await expect(canvas.node("w").locator("[data-port]")).to_have_text(
        ["approved", "rejected", "timeout"]
    )

    await canvas.node("n").click()
    await expect(canvas.field("Flow").locator("option")).to_have_text(["Choose…", "pay"])
    await canvas.click("Make a call")
    await canvas.field("Adapter").select_option("Backend")
    await canvas.field("Path").fill("/ship/{{ item }}")
    await canvas.click("Add Compensate")
    undo = canvas.panel.get_by_role("group", name="Compensate")
    await undo.get_by_label("Adapter").select_option("Backend")
    await expect(undo).to_contain_text("can also read item, index and result")
    await undo.get_by_label("Path").fill("/recall/{{ result }}")
    await undo.get_by_label("Backoff (ms)").fill("50")
    await expect(canvas.node("n").get_by_role("img", name="Can be undone")).to_be_visible()
    await canvas.publish(2)

    definition = await published(product)
    assert {"from": "w", "port": "approved", "to": "n"} in definition["connections"]
    recall = {"adapter": "Backend", "args": {"path": "/recall/{{ result }}"}}
    assert definition["nodes"]["n"] == {"id": "n"} | each(
        {
            "args": {"path": "/ship/{{ item }}"},
            "compensate": recall | {"retry": {"attempts": 8, "backoff_ms": 50}},
        }
    )


async def test_a_replay_goes_into_sub_runs_and_items_and_back(canvas, product, backend):
    await product.publish(PAY, "pay")
    backend.script("each", *[Answer()] * 10, Answer(status=404), Answer())
    nodes = {"sub": node("flow.call", flow="pay"), "n": each(concurrency=1, tolerate=1)}
    definition = flow("req -> sub -> res", "req -> n", **nodes)
    reply, _ = await product.run(definition, [*range(12)])
    await canvas.open(replay=reply.request_id, node="sub")
    await link(canvas, "pay").click()
    await canvas.has_status(charge="ok")
    await link(canvas, "its parent run").click()
    await expect(canvas.details).to_contain_text("Sub-flow")

    await expect(canvas.node("n")).to_contain_text("11 of 12 · 1 failed")
    await canvas.node("n").click()
    items = canvas.page.get_by_role("table", name="Items").get_by_role("link")
    await canvas.click("Later items")
    await expect(items).to_have_text(["10", "11"])
    await canvas.field("Status of the items").select_option("Error")
    await expect(items).to_have_text(["10"])
    await items.click()
    await expect(canvas.details).to_contain_text('"path": "/each/10"')
    await canvas.has_status(**{"[batch]": "ok", "n[10]": "error"})
    await expect(link(canvas, "Edit flow")).to_have_attribute("href", "/?edit=example")

    async def is_listed():
        return (await product.get("/v1/runs", flow="example:n"))["runs"]

    await until(is_listed, "the batch in the list")
    await canvas.open(page="runs", flow="example:n")
    await link(canvas, "Parent run").click()
    await canvas.has_status(sub="ok")


async def test_compensation_is_told_in_words_and_only_its_failure_resumes(canvas, product, backend):
    backend.script("ship", Answer(status=400))
    backend.script("refund", Answer(status=401), Answer())
    calls = {"hold": undone("/release"), "charge": undone("/refund")}
    reply, _ = await product.run(flow("req -> hold -> charge -> ship", **calls))
    await canvas.open(run=reply.request_id, node="charge")
    await expect(canvas.run_status).to_contain_text("Undo failed")
    await expect(canvas.node("hold")).to_contain_text("Undone")
    await expect(canvas.node("charge")).to_contain_text("Undo failed")
    await expect(canvas.button("Resume…")).to_have_count(0)

    await link(canvas, "example:charge:undo").click()
    await canvas.click("Resume…")
    await expect(canvas.button("Run again")).to_have_count(0)
    await canvas.click("Resume")
    await expect(canvas.run_status).to_contain_text("OK")
    assert backend.names[3:] == ["refund", "release", "refund"]


async def test_an_approval_is_answered_from_the_list_unless_another_was_first(canvas, product):
    first, second = await awaiting_approval(product, 900, 40)
    await canvas.open(page="approvals")
    rows = canvas.page.get_by_role("row")
    await rows.filter(has_text="Pay <b>900</b>?").get_by_role("button", name="Reject").click()
    await canvas.dialog.get_by_role("button", name="Reject").click()
    await expect(canvas.dialog.get_by_role("alert")).to_contain_text("note")
    await canvas.field("Note").fill("Too much")
    await canvas.dialog.get_by_role("button", name="Reject").click()
    await product.ended(first)
    result = (await product.get(f"/v1/runs/{first}"))["result"]
    assert result == {"approved": False, "note": "Too much", "urgent": True}

    await expect(rows).to_have_count(2)
    await canvas.click("Approve")
    await canvas.field("Note").fill("Fine")
    answer = {"approved": False, "note": "No"}
    await product.send("POST", f"/v1/runs/{second}/signals/ask", json=answer)
    await canvas.dialog.get_by_role("button", name="Approve").click()
    await canvas.shows("Someone has answered this already, so your answer was not taken.")
    await canvas.click("Close")
    await canvas.shows("Nothing is waiting for approval")


async def test_an_event_is_sent_from_its_runs_page(canvas, product):
    definition = flow("req -> w -> res", w=node("wait.signal", name="paid"))
    await canvas.open(run=await product.start(definition))
    await canvas.has_status(w="waiting")
    await canvas.click("Send the signal…")
    await canvas.field("Payload").fill("9007199254740993")
    await canvas.click("Send")
    await expect(canvas.details).to_contain_text("9007199254740993")
    await canvas.node("w").click()
    await expect(canvas.details).to_contain_text("Answered by local")
