from activities.adapter import Adapter
from activities.sql.config import SqlConfig
from dagdefs.calls import Call
from dagdefs.kinds.sql import SqlArgs
from dagdefs.values import Json


class SqlAdapter(Adapter):
    Args = SqlArgs
    Config = SqlConfig
    checks_results = True

    def __init__(self, config: SqlConfig) -> None:
        from activities.sql.client import SqlClient  # psycopg is slow to import.

        super().__init__(config)
        self._client = SqlClient(config)

    async def call(self, call: Call) -> Json:
        return await self._client.call(call)

    async def close(self) -> None:
        self._client.close()
