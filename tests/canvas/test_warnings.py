"""Branch checks in the editor."""

from playwright.async_api import expect

from tests.flows import decision, flow, post


async def test_a_warning_is_pinned_to_its_nodes_and_shows_its_choices(canvas, product):
    paths = "req -> safe.yes -> clear -> m -> pay -> res", "req -> stock -> m"
    published = await product.publish(flow(*paths, safe=decision("risk", "lt", 5), pay=post()))
    [warning] = published["warnings"]
    assert warning["choices"] == [{"node_id": "safe", "does": "takes", "port": "no"}]

    await canvas.edit()
    await expect(canvas.node("pay")).to_have_attribute("data-fault", "warning")
    await canvas.node("pay").click()
    await expect(canvas.panel).to_contain_text("When safe takes no, pay may still write")
    branch = canvas.edge("Connection from safe (yes) to clear")
    await expect(branch).to_have_attribute("data-mark", "untaken")

    await canvas.node("stock").click()
    await expect(branch).not_to_have_attribute("data-mark", "untaken")
    await canvas.problems.get_by_text("1 warning").click()
    await canvas.problems.get_by_text("When safe takes no").click()
    await expect(branch).to_have_attribute("data-mark", "untaken")
