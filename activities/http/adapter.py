from activities.adapter import Adapter
from activities.http.config import HttpConfig
from dagdefs.calls import Call
from dagdefs.kinds.http import HttpArgs
from dagdefs.values import Json


class HttpAdapter(Adapter):
    Args = HttpArgs
    Config = HttpConfig
    checks_results = True

    def __init__(self, config: HttpConfig) -> None:
        from activities.http.client import HttpClient  # aiohttp is slow to import.

        super().__init__(config)
        self._client = HttpClient(config)

    async def call(self, call: Call) -> Json:
        return await self._client.call(call)

    async def close(self) -> None:
        await self._client.close()
