"""Nothing that an author wrote is lost or changed on its way through the canvas."""

import asyncio

from playwright.async_api import expect

from tests.canvas.driving import published
from tests.flows import flow, node, transform

BIG = 2**64 + 1
AWKWARD = f"""
description: "no"
nodes:
  - {{id: req, type: request, position: {{x: 0.5, y: 0}}}}
  - {{id: d, type: decision, field_path: price, operator: eq, value: 1.10}}
  - id: t
    type: transform
    value: {{b: {BIG}, "10": 1.0, "2": "01234", __proto__: [yes, 1e3, "1e3", null, "é\\n"]}}
  - {{id: a, type: slot, adapter: Backend, required: false, fallback: [{{value: null}}]}}
  - {{id: m, type: merge}}
connections:
  - {{from: req, to: d}}
  - {{from: d, port: yes, to: t}}
  - {{from: req, to: a, type: primary}}
  - {{from: t, to: m}}
  - {{from: a, to: m}}
"""


async def import_file(canvas, text):
    await canvas.click("YAML")
    file = {"name": "flow.yaml", "mimeType": "application/yaml", "buffer": text.encode()}
    await canvas.dialog.locator("[type=file]").set_input_files(file)
    await canvas.click("Apply to the draft")


async def download(canvas):
    await canvas.click("YAML")
    async with canvas.page.expect_download() as started:
        await canvas.click("Download")
    await canvas.click("Close")
    return await asyncio.to_thread((await (await started.value).path()).read_text)


async def test_a_file_that_is_not_utf_8_is_refused_rather_than_garbled(canvas):
    await canvas.open(edit="example")
    await canvas.click("YAML")
    file = {"name": "a.yaml", "mimeType": "application/yaml", "buffer": "Zoë".encode("cp1252")}
    await canvas.dialog.locator("[type=file]").set_input_files(file)
    await canvas.shows("a.yaml is not UTF-8")
    await expect(canvas.button("Apply to the draft")).to_be_disabled()


async def test_a_flow_whose_edits_are_taken_back_is_unchanged(canvas, product):
    await product.send("PUT", "/v1/flows/example", data=AWKWARD)
    await canvas.edit()
    for node_id in ("d", "t", "a", "m"):
        await canvas.node(node_id).click()
        await canvas.field("Label").fill("For a moment")
        await canvas.field("Label").clear()
    await canvas.click("Publish")
    await canvas.shows("Unchanged: this is version 1.")


async def test_a_file_that_is_imported_and_exported_means_the_same(canvas, product):
    await canvas.edit()
    await import_file(canvas, AWKWARD)
    await expect(canvas.node("t")).to_be_visible()
    await canvas.page.reload()
    exported = await download(canvas)
    await canvas.publish(1)
    for source in (AWKWARD, exported):
        assert (await product.send("PUT", "/v1/flows/example", data=source)).status == 200


async def test_a_file_keeps_its_comments_until_it_is_edited(canvas, product):
    source = "# Why it exists.\nnodes: [{id: req, type: request}]\n"
    await canvas.edit()
    await import_file(canvas, source)
    await canvas.shows("Draft saved")
    await canvas.page.reload()
    await canvas.publish(1)
    await canvas.page.reload()
    assert await download(canvas) == source
    await canvas.click("Publish")
    await canvas.shows("Unchanged: this is version 1.")
    await canvas.field("Description").fill("Edited")
    await canvas.click("Publish")
    await canvas.shows("The file's comments are not in it, and stay in version 1.")


async def test_a_file_with_problems_is_opened_with_its_unknown_fields(canvas):
    await canvas.edit()
    await import_file(canvas, "nodes: [")
    await expect(canvas.dialog.get_by_role("alert")).to_contain_text("Line ")
    await canvas.click("Close")
    await import_file(canvas, "owner: ops\nnodes: [{id: a, type: later.on, colour: red}]")
    await canvas.node("a").click()
    await canvas.field("Label").fill("A")
    await expect(canvas.field("Colour")).to_have_value("red")
    assert {"owner: ops", "  colour: red"} <= set((await download(canvas)).splitlines())


async def test_a_big_integer_keeps_its_digits_from_the_keyboard_to_the_replay(canvas, product):
    await product.publish(flow("req -> t -> res", t=transform(0)))
    await canvas.edit()
    await canvas.node("t").click()
    await canvas.field("Value").fill(f'[{BIG}, "{{{{ input }}}}"]')
    await canvas.page.reload()
    await canvas.click("Run")
    await canvas.field("Request body").fill(str(BIG + 2))
    await canvas.click("Publish and run")
    await expect(canvas.details.get_by_role("figure")).to_have_text(f"[ {BIG}, {BIG + 2} ]")


async def test_a_draft_outlasts_navigation_and_a_closed_tab(canvas):
    await canvas.edit("unpublished")
    await canvas.field("Description").fill("Half done")
    await canvas.page.get_by_role("link", name="Runs").click()
    await canvas.page.go_back()
    await expect(canvas.field("Description")).to_have_value("Half done")
    later = await canvas.in_new_tab()
    await canvas.page.close(run_before_unload=False)
    await later.open()
    await later.page.get_by_role("link", name="unpublished").click()
    await expect(later.field("Description")).to_have_value("Half done")


async def test_two_tabs_keep_a_draft_each(canvas, product):
    await product.publish(flow("req -> a"))
    await canvas.edit()
    await canvas.field("Description").fill("first")
    second = await canvas.in_new_tab()
    await second.edit()
    await second.field("Description").fill("second")
    await second.shows("Another tab left a different draft")
    for tab, text in [(canvas, "first"), (second, "second")]:
        await tab.page.reload()
        await expect(tab.field("Description")).to_have_value(text)


async def test_publishing_over_a_newer_version_is_refused_until_it_is_merged(canvas, product):
    await product.publish(flow("req -> a"))
    await canvas.edit()
    await canvas.field("Description").fill("mine")
    await product.publish(flow("req -> a -> theirs"))
    await canvas.click("Publish")
    await expect(canvas.dialog).to_contain_text("theirs added")
    assert (await product.get("/v1/flows/example"))["version"] == 2

    await canvas.page.reload()
    await canvas.click("Review and merge", "Merge into my draft")
    await canvas.publish(3)
    merged = await published(product)
    assert (merged["description"], list(merged["nodes"])) == ("mine", ["req", "a", "theirs"])


async def test_a_new_flow_does_not_replace_one_that_took_its_name(canvas, product):
    await canvas.edit()
    await canvas.draw("request", "response")
    await product.publish(flow("req -> a"))
    await canvas.click("Publish")
    await expect(canvas.dialog).to_contain_text("The flow has moved to version 1")


async def test_versions_are_compared_and_rolled_back(canvas, product):
    for status in (201, 202):
        await product.publish(flow("req -> res", res=node("response", status=status)))
    await canvas.edit()
    await canvas.click("Versions")
    await expect(canvas.dialog.locator(".removed code")).to_have_text(["status: 201"])
    await expect(canvas.dialog.locator(".added code")).to_have_text(["status: 202"])
    await canvas.dialog.get_by_role("button", name="Version 1").click()
    await canvas.click("Use for new runs")
    await expect(canvas.node("res")).to_contain_text("201")
    assert (await product.call()).status == 201
