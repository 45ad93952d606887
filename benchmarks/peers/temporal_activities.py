import aiohttp
from temporalio import activity


class Backend:
    def __init__(self, http: aiohttp.ClientSession):
        self._http = http

    @activity.defn
    async def get(self, path: str) -> dict:
        async with self._http.get(path, raise_for_status=True) as response:
            return await response.json()
