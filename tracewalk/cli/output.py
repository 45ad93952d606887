"""Writing to a terminal."""

import json
from typing import Any


def printable(text: str) -> str:
    """Text from a run must not move the cursor or set the window's title."""
    return "".join(it if it.isprintable() else it.encode("unicode_escape").decode() for it in text)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def duration(ms: int | None) -> str:
    if ms is None:
        return ""
    if ms < 10_000:
        return f"{ms} ms"
    return f"{ms / 1000:.1f} s" if ms < 600_000 else f"{ms // 60_000} min"
