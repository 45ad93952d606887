"""What a node or a connection is can be told from how it looks."""

import re

from playwright.async_api import expect

from tests.flows import decision, flow


async def style_of(locator, name):
    return await locator.evaluate("(it, name) => getComputedStyle(it)[name]", name)


async def test_a_decision_is_a_diamond_with_coloured_anchors_and_a_dependency_is_dotted(
    canvas, product
):
    paths = ["req -> d", "d.yes -> a ~> b", "d.no -> res"]
    await product.publish(flow(*paths, d=decision("tier", "eq", "gold", no_label="other")))
    await canvas.edit()
    await expect(canvas.node("d")).to_have_class(re.compile("diamond"))
    await expect(canvas.node("d").locator(".node-outline")).to_be_visible()
    await expect(canvas.node("d").locator(".port-label")).to_have_text(["yes", "noother"])
    colours = set()
    for port in ("yes", "no"):
        anchor = canvas.node("d").locator(f'[data-port="{port}"]')
        colours.add(colour := await style_of(anchor, "backgroundColor"))
        await expect(canvas.page.locator(f'.edge[data-port="{port}"]')).to_have_css("color", colour)
    assert len(colours) == 2
    lines = canvas.edge("Dependency from a to b").locator("path")
    dashes = await lines.evaluate_all("all => all.map(it => getComputedStyle(it).strokeDasharray)")
    assert "0px, 6px" in dashes
