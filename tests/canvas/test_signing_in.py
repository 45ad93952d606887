import pytest
from playwright.async_api import expect

from tests.flows import flow, node
from tests.servers.guarded import guarded_product
from tests.servers.identity_provider import IdentityProvider

ASK = node("wait.signal", approval=True)


@pytest.fixture
async def product(temporal_address, tmp_path, adapters):
    async with (
        IdentityProvider() as provider,
        guarded_product(temporal_address, tmp_path, adapters, **provider.settings) as guarded,
    ):
        yield guarded


async def test_people_sign_in_follow_a_run_meet_their_limits_and_leave(canvas, product, backend):
    page, release = canvas.page, backend.hold("slow")
    run = await product.admin.start(flow("req -> slow -> ask.approved -> res", ask=ASK))

    await canvas.open(run=run)
    await canvas.click("Continue with single sign-on")
    await expect(canvas.node("slow")).to_have_attribute("data-status", "running")
    release.set()
    await canvas.shows("Only an approver or an admin may answer.")
    await expect(canvas.button("Approve")).to_have_count(0)
    await product.admin.send("POST", f"/v1/runs/{run}/signals/ask", json={"approved": True})
    await expect(canvas.node("res")).to_have_attribute("data-status", "ok")
    assert await page.evaluate("document.cookie") == ""

    await canvas.open(page="audit")
    await canvas.shows("You do not have access")
    await canvas.click("Signed in as sre@example.com")
    await expect(canvas.dialog).to_contain_text("operator")
    await canvas.click("Sign out")

    await canvas.field("API key").fill("twk_wrong")
    await canvas.click("Sign in with the key")
    await canvas.shows("The API key is unknown, revoked or expired.")
    await canvas.field("API key").fill(await product.key("books", "auditor"))
    await canvas.click("Sign in with the key")
    await expect(page.get_by_role("table")).to_contain_text("key:root")

    await product.revoke("books")
    await product.services.credentials.keyring.refresh()
    await page.get_by_role("link", name="Runs").click()
    await canvas.shows("Your session has ended. Your drafts are kept.")
