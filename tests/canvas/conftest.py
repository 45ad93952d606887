import pytest
from playwright.async_api import async_playwright, expect

from api.canvas import BUILT
from tests.canvas import chromium
from tests.canvas.driving import Canvas
from tests.waiting import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture(scope="package")
async def browser():
    assert (BUILT / "index.html").exists(), "The canvas has not been built. Run `make canvas`."
    async with async_playwright() as playwright:
        yield await chromium.launch(playwright)


@pytest.fixture
async def canvas(browser, product):
    """Whatever a test does, no page may crash, break its policy or ask another host."""
    context = await browser.new_context(viewport={"width": 1440, "height": 1000})
    context.set_default_timeout(PATIENCE_S * 1000)
    faults = []

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
            faults.append(request.url)

    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", check_message)
    context.on("request", check_request)
    yield Canvas(await context.new_page(), product.url)
    await context.close()
    assert faults == []
