import os

import aiohttp
import pytest

from tracewalk.dev.demo import demo


@pytest.mark.parametrize(("customer", "tier"), [("c-1", "premium"), ("c-2", "standard")])
async def test_the_backends_answer_at_demo_url_until_the_demo_ends(customer, tier, monkeypatch):
    monkeypatch.setenv("DEMO_URL", "before")
    async with demo():
        url = f"{os.environ['DEMO_URL']}/crm/customers/{customer}"
        async with aiohttp.request("GET", url) as response:
            assert (await response.json())["tier"] == tier
    assert os.environ["DEMO_URL"] == "before"
    with pytest.raises(aiohttp.ClientConnectionError):
        await aiohttp.request("GET", url).__aenter__()
