import re

from playwright.async_api import expect

from api import canvas as serving


async def test_the_page_is_never_stale_and_its_assets_are_cached_and_compressed(product):
    page = await product.send("GET", "/?replay=anything")
    assert page.headers["Cache-Control"] == "no-cache"
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    script = await product.send("GET", re.search(r'src="(/assets/.+?)"', page.body.decode())[1])
    assert (script.status, script.headers["Content-Encoding"]) == (200, "gzip")
    assert "immutable" in script.headers["Cache-Control"]


async def test_a_missing_asset_is_not_found_and_not_cached(product):
    reply = await product.send("GET", "/assets/gone.js")
    assert (reply.status, reply.headers.get("Cache-Control")) == (404, None)


async def test_before_a_build_the_page_says_what_to_do(product, monkeypatch, tmp_path):
    monkeypatch.setattr(serving, "BUILT", tmp_path)
    reply = await product.send("GET", "/")
    assert (reply.status, "make canvas" in reply.json["detail"]) == (404, True)


async def test_the_theme_follows_the_system_until_one_is_chosen(canvas):
    await canvas.page.emulate_media(color_scheme="dark")
    await canvas.open()
    body = canvas.page.locator("body")
    await expect(body).to_have_css("background-color", "rgb(15, 17, 22)")
    await canvas.click("Use the light theme")
    await canvas.page.reload()
    await expect(body).to_have_css("background-color", "rgb(246, 247, 249)")


async def test_empty_missing_and_unreachable_are_told_apart(canvas):
    await canvas.open()
    await canvas.shows("There are no flows yet")
    await canvas.open(replay="01a0c2f4-7b1e-7c3a-9d52-6f0e8b1a4c77")
    await canvas.shows("No run has that request id")
    await canvas.page.route("**/v1/runs*", lambda route: route.abort())
    await canvas.open(page="runs")
    await canvas.shows("The server cannot be reached.")
    await canvas.page.unroute_all()
    await canvas.click("Try again")
    await canvas.shows("There are no runs yet")
