from typing import Literal

from playwright.async_api import expect

from dagdefs.nodes.contract import Node, Result
from dagdefs.registry import REGISTRY
from tests.canvas.driving import published
from tests.flows import decision, flow, node, predicate, transform
from tests.servers.backend import Answer

GOLD = decision("tier", "eq", "gold")


async def test_a_flow_with_a_decision_and_a_dependency_is_drawn_and_runs(canvas, product, backend):
    await canvas.open()
    await canvas.click("New flow")
    await canvas.field("Name").fill("example")
    await canvas.press("Enter")
    for slot, x, y in [("crm", 150, 200), ("perks", 150, 510), ("gift", 150, 640)]:
        await canvas.drop("Slot", slot, x, y)
        await canvas.field("Adapter").select_option("Backend")
        await canvas.field("Path").fill(f"/{slot}")
    await canvas.field("Method").select_option("POST")
    await canvas.drop("Decision", "gold", 420, 330)
    for ends in [("request", "crm"), ("crm", "gold"), ("gold", "perks", "yes")]:
        await canvas.draw(*ends)
    await canvas.draw("perks", "gift", "dependency")
    await canvas.draw("gift", "response")

    await canvas.field("Data source").select_option(label="Result of crm")
    await canvas.field("Field path").fill("tier")
    await canvas.field("Operator").select_option(label="equals")
    await canvas.field("Value").fill("gold")
    await canvas.field("Yes label").fill("golden")
    await expect(canvas.node("gold")).to_contain_text("golden")
    await canvas.node("gift").click()
    await canvas.click("Dependency from perks to gift")
    await canvas.field("Use result").check()
    await canvas.publish(1)

    backend.script("crm", Answer({"tier": "gold"}))
    assert (await product.call()).json == "gift"
    assert backend.seen("gift")[0].body == {"perks": "perks"}
    backend.script("crm", Answer({"tier": "tin"}))
    assert (await product.call()).status == 204


async def test_a_cycle_is_marked_red_without_asking_the_server(canvas, product):
    await product.publish(flow("req -> a -> b -> c"))
    await canvas.page.route("**/v1/validate", lambda route: route.abort())
    await canvas.edit()
    await canvas.draw("b", "a")
    await canvas.click("Validate DAG")
    await expect(canvas.problems).to_contain_text("These nodes form a cycle: a, b.")
    await expect(canvas.page.locator('.node[data-fault="cycle"] strong')).to_have_text(["a", "b"])
    await expect(canvas.edge("Connection from b to a")).to_have_css("color", "rgb(198, 42, 54)")
    await canvas.click("Publish")
    await canvas.shows("Not published")
    await canvas.click("Undo")
    await expect(canvas.page.locator("[data-fault]")).to_have_count(0)


async def test_a_connection_against_the_rules_is_refused_with_the_reason(canvas, product):
    await product.publish(flow("req -> d", "d.yes -> a -> m", "req -> b", d=GOLD))
    await canvas.edit()
    await canvas.start_drawing("a", "m", "dependency")
    await expect(canvas.node("m")).to_have_attribute("data-refuses", "true")
    await expect(canvas.node("b")).to_have_attribute("data-refuses", "false")
    await canvas.page.mouse.up()
    await canvas.shows("A dependency joins two slots.")
    await canvas.draw("d", "b", "yes")
    await canvas.shows("A decision has one YES connection.")
    await expect(canvas.button("Undo")).to_be_disabled()


async def test_the_servers_problems_are_pinned_to_their_nodes(canvas, product):
    await product.publish(flow("req -> a -> b"))
    await canvas.edit()
    await canvas.node("a").click()
    await canvas.field("Path").fill("/{{ nodes.b }}")
    await expect(canvas.node("a")).to_contain_text("1 problem")
    await expect(canvas.panel).to_contain_text("does not come before it")
    await expect(canvas.page.locator("[data-fault]")).to_have_count(1)


async def test_copies_refer_to_each_other_and_can_be_undone_and_redone(canvas, product):
    await product.publish(flow("req -> a -> t", t=transform("{{ nodes.a }}")))
    await canvas.edit()
    await canvas.node("a").click()
    await canvas.node("t").click(modifiers=["Shift"])
    await canvas.press("ControlOrMeta+c", "ControlOrMeta+v")
    await expect(canvas.nodes).to_have_count(5)
    await canvas.press("ControlOrMeta+z")
    await expect(canvas.nodes).to_have_count(3)
    await canvas.press("ControlOrMeta+Shift+z")
    await canvas.node("req").click()
    await canvas.field("Connect to").select_option("a_2")
    await canvas.publish(2)
    assert (await published(product))["nodes"]["t_2"]["value"] == "{{ nodes.a_2 }}"


async def test_a_flow_is_edited_by_keyboard_alone(canvas, product):
    await product.publish(flow("req -> a"))
    await canvas.edit()
    await canvas.press("/")
    await canvas.page.keyboard.type("merge\n")
    await canvas.page.get_by_role("group", name="request req").focus()
    await canvas.press("Tab", "Enter", "Delete")
    await expect(canvas.node("a")).to_have_count(0)
    await canvas.page.get_by_role("group", name="request req").focus()
    await canvas.press("Enter", "ArrowUp", "e", "Tab", "Tab", "m", "ControlOrMeta+s")
    await canvas.shows("not yet published")
    await canvas.press("ControlOrMeta+Shift+Enter")
    await canvas.shows("Published version 2.")
    definition = (await product.get("/v1/flows/example"))["definition"]
    assert definition["connections"] == [{"from": "req", "to": "merge"}]
    assert definition["nodes"][0]["position"]["y"] < 0


async def test_a_renamed_node_keeps_its_references_whatever_its_name(canvas, product):
    reader = decision("", "present", data_source="slot_result:a")
    body = node("response", body="{{ nodes.a }}")
    await product.publish(
        flow("req -> a -> constructor", "constructor.yes -> res", constructor=reader, res=body)
    )
    await canvas.edit()
    await canvas.node("a").click()
    await canvas.rename("res")
    await canvas.shows("Another node has that name.")
    await canvas.rename("__proto__")
    await canvas.publish(2)
    reply = await product.call()
    assert reply.json == "a"
    await canvas.open(replay=reply.request_id)
    await canvas.has_status(__proto__="ok", constructor="ok")


async def test_the_order_of_a_merges_inputs_can_be_changed(canvas, product):
    await product.publish(flow("req -> a -> m -> res", "req -> b -> m"))
    await canvas.edit()
    await canvas.node("m").click()
    await canvas.click("Move b up")
    await canvas.publish(2)
    assert list((await product.call()).json) == ["b", "a"]


async def test_a_switch_gets_a_port_for_each_case(canvas, product):
    switch = node("router.switch", cases=[{"port": "one", "operator": "eq", "value": 1}])
    await product.publish(flow("req -> s", "s.one -> a", "s.default -> b", s=switch))
    await canvas.edit()
    await canvas.node("s").click()
    await canvas.field("Port").fill('"first"')
    await canvas.click("Add to Cases")
    second = canvas.page.get_by_role("group", name="Case 2")
    await second.get_by_label("Operator").select_option("present")
    await second.get_by_label("Port").fill("other")
    await canvas.press("Enter")
    await canvas.draw("s", "b", "other")
    await canvas.publish(2)
    ports = [it.get("port") for it in (await published(product))["connections"]]
    assert ports == [None, '"first"', "default", "other"]


async def test_a_comparison_grows_into_a_compound_condition(canvas, product):
    await product.publish(flow("req -> d", d=GOLD))
    await canvas.edit()
    await canvas.node("d").click()
    await canvas.click("Any of", "Add to Conditions")
    second = canvas.page.get_by_role("group", name="Condition 2")
    await second.get_by_label("Field path").fill("vip")
    await second.get_by_label("Operator").select_option("present")
    await canvas.publish(2)
    reply = await product.call({"vip": True})
    assert (await product.trace(reply.request_id))["branch_taken"] == {"d": "yes"}
    parts = (await published(product))["nodes"]["d"]["any"]
    assert predicate("tier", "eq", "gold").items() <= parts[0].items()


class Shout(Node):
    """Says a word several times."""

    type_name = "acme.shout"
    word: Literal["hey", "ho"]
    times: int = 1

    def run(self, scope):
        return Result(self.word * self.times)


async def test_a_plugins_node_gets_a_palette_entry_and_a_form(canvas, product, monkeypatch):
    monkeypatch.setitem(REGISTRY._types, Shout.type_name, Shout)
    await canvas.edit()
    await canvas.click("Add Acme shout")
    await expect(canvas.panel).to_contain_text("Says a word several times.")
    await canvas.field("Word").select_option("ho")
    await canvas.field("Times").fill("3")
    await canvas.draw("request", "acme_shout")
    await canvas.draw("acme_shout", "response")
    await canvas.publish(1)
    assert (await product.call()).json == "hohoho"


async def test_the_force_layout_moves_the_nodes_and_the_layered_one_puts_them_back(canvas, product):
    await product.publish(flow("req -> a -> m", "req -> b -> m"))
    await canvas.edit()
    placed = canvas.node("a").locator("..")
    layered = await placed.get_attribute("style")
    await canvas.click("Force")
    await expect(placed).not_to_have_attribute("style", layered)
    await canvas.click("Layered")
    await expect(placed).to_have_attribute("style", layered)
    await expect(canvas.page.get_by_text("Draft saved")).to_have_count(0)


async def test_a_large_flow_opens_as_an_overview_that_leads_to_its_nodes(canvas, product):
    await product.publish(flow(" -> ".join(["req", *(f"n{index}" for index in range(99))])))
    await canvas.open(edit="example")
    blocks = canvas.page.locator(".overview .block")
    await expect(blocks).to_have_count(100)
    await blocks.nth(51).click()
    await expect(canvas.field("Id")).to_have_value("n50")
    await expect(canvas.node("n50")).to_be_in_viewport()
    await expect(canvas.node("n0")).to_have_count(0)
