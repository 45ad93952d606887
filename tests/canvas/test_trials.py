from playwright.async_api import expect

from tests.flows import decision, flow
from tests.trials.trying import recorded

GATE = flow(
    "req -> crm -> d.yes -> res",
    "d.no -> res2",
    d=decision("amount", "gt", 100),
    res={"status": 402},
    settings={"input_schema": {"examples": [{"amount": 500}]}},
)


async def test_an_author_tries_a_draft_on_mocks_and_past_runs(canvas, product, backend):
    ids = await recorded(product, GATE, *({"amount": it} for it in (10, 200, 70)))
    await canvas.edit()
    await canvas.node("d").click()
    await canvas.field("Value").fill("50")
    drawn = canvas.dialog.locator('.react-flow__node[data-id="d"] .node')

    await canvas.click("Test")
    await canvas.shows("1 of 1 passed")
    await canvas.shows("1 of 2 branches taken, but not d:no")
    await drawn.click()
    await expect(canvas.details).to_contain_text("amount was 500, above 50")
    await canvas.click("Add the latest run")
    await canvas.shows(f"ok as run {ids[2]}")
    await canvas.shows("d took yes, not no.")
    await canvas.field("Test file").fill("cases: [{name: x, mock: {}}]")
    await canvas.click("Run on mocks")
    await canvas.shows("Line 1 of the tests: cases[0].mock is not a known field.")

    await canvas.click("Close", "Back-test")
    await canvas.shows("1 of 3 changed at d")
    await expect(drawn).to_contain_text("1 changed")
    await expect(canvas.field("Findings").get_by_role("link")).to_have_text([ids[2]])
    await canvas.click("Publish the draft")
    await canvas.shows("Published version 2.")
    assert len(backend.arrivals) == 3

    await canvas.open(replay=ids[0])
    async with canvas.page.expect_download() as download:
        await canvas.click("Save as a test")
    assert "amount: 10\n" in (await (await download.value).path()).read_text()

    await canvas.edit()
    await canvas.click("Add Slot", "Test")
    await expect(canvas.dialog).to_contain_text("The draft has 2 problems.")
