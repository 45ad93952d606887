"""Opening and panning a large flow in Chromium: `python -m benchmarks.canvas [NODES]`.

NODES is 500 by default, and must be a few hundred for the flow to open as an overview.
"""

import asyncio
import statistics
import sys
import tempfile
from pathlib import Path

from playwright.async_api import async_playwright

from tests.canvas import chromium
from tests.flows import decision, flow
from tests.servers.product import running_product
from tests.servers.temporal import headless_temporal

OPENINGS = 7
FRAMES = 180
COLUMNS = 20
SETTLING_S = 3  # A new window keeps the browser itself busy for a while.
ADAPTERS = {"Backend": {"kind": "http", "base_url": "http://127.0.0.1:9"}}  # Never called.

# From the start of the navigation to the frame after the one that shows the graph.
WHEN_DRAWN = """() => new Promise(resolve => {
    const look = () => document.querySelector(".overview .block")
        ? requestAnimationFrame(() => resolve(performance.now()))
        : requestAnimationFrame(look);
    look();
})"""

# One turn of the wheel in each frame, round a circle. Gives the time of each frame.
PAN = """async frames => {
    const pane = document.querySelector(".react-flow__pane");
    const times = [];
    for (let frame = 0; frame <= frames; frame++) {
        await new Promise(requestAnimationFrame);
        times.push(performance.now());
        const [deltaX, deltaY] = [20 * Math.cos(frame / 15), 20 * Math.sin(frame / 15)];
        pane.dispatchEvent(new WheelEvent("wheel", {deltaX, deltaY, bubbles: true, view: window}));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
}"""


def large_flow(size):
    """Columns of slots, with decisions and cross connections, and no positions."""
    names = [f"n{index}" for index in range(size - 1)]
    decisions = {name: decision("tier", "eq", "gold") for name in names[COLUMNS + 3 :: 17]}
    paths = []
    for index, name in enumerate(names):
        above = names[index - COLUMNS] if index >= COLUMNS else "req"
        paths.append(f"{above}{'.yes' if above in decisions else ''} -> {name}")
        if index > 2 * COLUMNS and index % 3 == 0:
            aside = names[index - 2 * COLUMNS - 1]
            paths += [] if aside in decisions else [f"{aside} -> {name}"]
    return flow(*paths, **decisions)


async def time_opening(browser, url):
    """In a new profile, so with nothing cached."""
    page = await browser.new_page(viewport={"width": 1440, "height": 900})
    await asyncio.sleep(SETTLING_S)
    await page.goto(url, wait_until="commit")
    return page, await page.evaluate(WHEN_DRAWN)


async def report_panning(page, what):
    await page.wait_for_timeout(1000)  # For the zoom and the validation to end.
    frames = await page.evaluate(PAN, FRAMES)
    slow = statistics.quantiles(frames, n=20)[-1]
    print(f"Pan, {what}: {1000 / statistics.mean(frames):.0f} frames/s, p95 frame {slow:.0f} ms")


async def measure(browser, url):
    openings = []
    for _ in range(OPENINGS):
        page, ms = await time_opening(browser, url)
        openings.append(ms)
        await page.close()
    print(f"Open: median {statistics.median(openings):.0f} ms, slowest {max(openings):.0f} ms")

    page, _ = await time_opening(browser, url)
    await report_panning(page, "whole flow in view")
    await page.locator(".block").nth(await page.locator(".block").count() // 2).click()
    await report_panning(page, "zoomed in to read")


async def main(size):
    definition = large_flow(size)
    print(f"{len(definition['nodes'])} nodes, {len(definition['connections'])} connections")
    with tempfile.TemporaryDirectory() as folder:
        async with (
            headless_temporal(Path(folder, "temporal")) as temporal,
            running_product(temporal.address, Path(folder), ADAPTERS, has_worker=False) as product,
            async_playwright() as playwright,
        ):
            await product.publish(definition, "large")
            browser = await chromium.launch(playwright)
            await measure(browser, f"{product.url}/?edit=large")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 500))
