import pytest
from playwright.async_api import expect

from tests.api.replies import ECHO
from tests.callbacks.receiving import CALLING_BACK, callbacks_when, with_shop
from tests.schedules.setting import PATH
from tests.servers.backend import Answer


@pytest.fixture
def adapters(backend):
    return with_shop(backend, give_up_ms=1)


async def test_a_schedule_is_made_run_edited_and_deleted(canvas, product):
    await product.publish(ECHO)
    await canvas.open(page="schedules")
    await canvas.click("New schedule")
    await canvas.field("Flow").select_option("example")
    typed = {"Name": "nightly", "Cron": "30 25 1 1 *", "Time zone": "Europe/Berlin"}
    for label, text in (typed | {"Request body": f'{{"id": {2**70}}}'}).items():
        await canvas.field(label).fill(text)
    await canvas.click("Save")
    await canvas.shows("bad hour")
    await canvas.field("Cron").fill("30 6 1 1 *")
    await canvas.click("Save")
    await expect(canvas.field("Next times").get_by_role("listitem")).to_have_count(5)

    await canvas.click("Run nightly now", "Run")
    await expect(canvas.field("Firings")).to_contain_text("OK")
    await canvas.click("Pause nightly")
    await canvas.shows("None, while it is paused.")
    await canvas.click("Edit nightly")
    await canvas.field("If the last run is open").select_option("queue")
    await canvas.click("Save")
    await expect(canvas.dialog).to_be_hidden()
    saved = await product.get(PATH)
    assert (saved["overlap"], saved["paused"], saved["body"]) == ("queue", True, {"id": 2**70})

    await product.publish(ECHO | {"input_schema": {"required": ["name"]}})
    await canvas.open(page="schedules")
    await canvas.shows("Cannot start")
    await canvas.click("Delete nightly", "Delete")
    await canvas.shows("There are no schedules yet")


async def test_a_callback_that_was_given_up_on_is_retried_from_triage(canvas, product, backend):
    backend.script("done", Answer(status=503))
    reply, _ = await product.run(CALLING_BACK)
    await callbacks_when(product, "given_up")
    backend.script("done", Answer())
    await canvas.open(page="triage")
    await canvas.shows("The backend answered 503")
    await canvas.click("Retry 1 callback")
    await expect(canvas.field("Undelivered callbacks")).to_be_hidden()
    await canvas.open(replay=reply.request_id)
    await canvas.shows("Delivered")
