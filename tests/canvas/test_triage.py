from playwright.async_api import expect

from tests.api.replies import ECHO
from tests.resuming.incident import failed_orders


async def test_an_operator_pauses_a_flow_and_resumes_its_failures(canvas, product, backend):
    old, *_ = await failed_orders(product, backend, 3)
    await canvas.open(run=old)
    await expect(canvas.button("Run again")).to_be_visible()
    await expect(canvas.page.locator("button.primary")).to_have_text(["Resume…"])
    await canvas.open(page="triage")
    await canvas.shows("http_401 at ship")
    await canvas.shows("1 worker")
    await canvas.click("Pause example", "Pause")
    await canvas.shows("Paused")
    assert (await product.call({"order": 4})).json["code"] == "flow_paused"

    await canvas.click("Resume…")
    await canvas.shows("Dry run: 3 of 3 can be resumed.")
    assert len(backend.seen("ship")) == 3
    await canvas.click("Resume 3 runs")
    await canvas.shows("OK · 3")
    await canvas.click("Done")
    await canvas.shows("No failure is left to resume")
    assert (len(backend.seen("charge")), len(backend.seen("ship"))) == (3, 6)

    await canvas.open(replay=old)
    await canvas.page.get_by_role("link", name="a later run").click()
    await canvas.shows("an earlier run")
    await expect(canvas.node("charge")).to_contain_text("reused")


async def test_a_flow_is_retired_only_once_that_is_confirmed(canvas, product):
    await product.publish(ECHO)
    await canvas.open()
    await canvas.click("Retire example", "Cancel")
    assert (await product.get("/v1/flows/example"))["retired"] is False
    await canvas.click("Retire example", "Retire")
    await canvas.shows("Retired")
    await expect(canvas.dialog).to_be_hidden()
