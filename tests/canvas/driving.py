"""Uses the canvas as a person would: by what things are called, with a pointer and keys."""

from urllib.parse import urlencode

from playwright.async_api import expect


class Canvas:
    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.nodes = page.locator(".node")
        self.panel = page.get_by_role("complementary", name="Properties")
        self.problems = page.get_by_role("region", name="Problems")
        self.details = page.get_by_role("region", name="Details")
        self.dialog = page.get_by_role("dialog")
        self.run_status = page.get_by_role("status", name="Run status")

    async def open(self, **query):
        await self.page.goto(f"{self.url}/?{urlencode(query)}")

    async def edit(self, name="example"):
        await self.open(edit=name)
        await expect(self.nodes.first).to_be_visible()

    async def in_new_tab(self):
        return Canvas(await self.page.context.new_page(), self.url)

    def node(self, node_id):
        return self.page.locator(f'.react-flow__node[data-id="{node_id}"] .node')

    def edge(self, description):
        return self.page.locator(f'.react-flow__edge[aria-label="{description}"] .edge')

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    async def press(self, *keys):
        for key in keys:
            await self.page.keyboard.press(key)

    async def click(self, *names):
        for name in names:
            await self.button(name).click()

    async def shows(self, text):
        await expect(self.page.get_by_text(text).first).to_be_visible()

    async def has_status(self, **statuses):
        for node_id, status in statuses.items():
            await expect(self.node(node_id)).to_have_attribute("data-status", status)

    async def drop(self, title, node_id, x, y):
        """Drags a node in from the palette, and gives it its id."""
        place = {"x": x, "y": y}
        graph = self.page.locator(".graph")
        await self.button(f"Add {title}").drag_to(graph, target_position=place)
        await self.rename(node_id)

    async def rename(self, node_id):
        await self.field("Id").fill(node_id)
        await self.press("Enter")

    async def start_drawing(self, source, target, port="out"):
        anchor = ".source.dependency" if port == "dependency" else f'[data-port="{port}"]'
        await self.node(source).locator(anchor).hover()
        await self.page.mouse.down()
        box = await self.node(target).bounding_box()
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        await self.page.mouse.move(*middle, steps=3)

    async def draw(self, source, target, port="out"):
        await self.start_drawing(source, target, port)
        await self.page.mouse.up()

    async def publish(self, version):
        await self.click("Publish")
        await self.shows(f"Published version {version}.")


async def published(product, name="example"):
    """The current definition, without the positions."""
    definition = (await product.get(f"/v1/flows/{name}"))["definition"]
    nodes = {node["id"]: node for node in definition["nodes"]}
    for node in nodes.values():
        node.pop("position", None)
    return definition | {"nodes": nodes}
