"""A process's log: one line for each record, as JSON or as text, with the run that it is about."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal

LogFormat = Literal["json", "text"]

FIELDS = ("request_id", "flow", "version", "node", "adapter", "code", "actor")
"""What a record may carry as `extra`."""

handler = logging.StreamHandler()


def start_logging(log_format: LogFormat) -> None:
    handler.setFormatter(JsonLines() if log_format == "json" else TextLines())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.captureWarnings(True)
    for chatty in ("alembic", "uvicorn", "temporalio.worker"):
        logging.getLogger(chatty).setLevel(logging.WARNING)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


class TextLines(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(message)s")

    def formatMessage(self, record: logging.LogRecord) -> str:
        fields = [f" {name}={json.dumps(value)}" for name, value in _fields(record).items()]
        return super().formatMessage(record) + "".join(fields)


def _fields(record: logging.LogRecord) -> dict[str, object]:
    return {name: it for name in FIELDS if (it := getattr(record, name, None)) is not None}
