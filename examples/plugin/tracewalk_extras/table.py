"""An adapter kind."""

import asyncio
import csv
from pathlib import Path

from tracewalk import Adapter, AdapterConfig, Args, Call, CallError, Delivery, Effect, Json, Text


class CsvArgs(Args):
    """Looks up one row of a CSV file. Gives an object with the row's text by column."""

    kind = "csv"

    key: Text
    """The value to find in the key column."""

    def effect(self) -> Effect:
        return Effect.READ


class CsvConfig(AdapterConfig):
    file: Path
    key_column: str


class CsvAdapter(Adapter):
    Args = CsvArgs
    Config = CsvConfig
    config: CsvConfig

    async def call(self, call: Call) -> Json:
        try:
            row = await asyncio.to_thread(self._find, call.args["key"])
        except (OSError, KeyError):
            # The flow's caller reads this, so it does not name the file.
            message = "The table cannot be read, or lacks its key column."
            raise CallError("adapter_misconfigured", message, Delivery.REFUSED) from None
        if row is None:
            raise CallError("no_such_row", "The table has no row with that key.", Delivery.REFUSED)
        return row

    def _find(self, key: str) -> dict[str, str] | None:
        with self.config.file.open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file)
            return next((row for row in rows if row[self.config.key_column] == key), None)
