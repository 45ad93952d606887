from prometheus_client.parser import text_string_to_metric_families

from tests.waiting import until


async def scrape(client):
    text = (await client.send("GET", "/metrics")).body.decode()
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


async def counts(client, name):
    """Those above zero, by their labels' values, in the order of the labels' names."""
    return {
        tuple(value for _, value in sorted(it.labels.items())): it.value
        for it in await scrape(client)
        if it.name == f"tracewalk_{name}" and it.value
    }


async def counted(product, runs):
    async def probe():
        await product.services.recent.flush()
        return sum((await counts(product, "runs_total")).values()) >= runs

    await until(probe, f"{runs} runs to be counted")
