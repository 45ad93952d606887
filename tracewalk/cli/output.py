"""Writing to a terminal."""

import json
import re
import sys
from typing import Any

import typer

_CONTROLS = r"[\x7f-\x9f\u202a-\u202e\u2066-\u2069]"  # C1, and those that reverse text.
_COLOURS = {
    "ok": "green",
    "running": "cyan",
    "fallback": "yellow",
    "partial": "yellow",
    "error": "red",
    "failed": "red",
    "timed_out": "red",
    "terminated": "red",
}


def printable(text: str) -> str:
    """Text from a run must not move the cursor or set the window's title."""
    if text.isprintable():
        return text
    return "".join(it if it.isprintable() else it.encode("unicode_escape").decode() for it in text)


def printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


def print_json(value: Any) -> None:
    """JSON's own rules leave some characters that steer a terminal unescaped."""
    text = json.dumps(value, indent=2, ensure_ascii=False)
    print(re.sub(_CONTROLS, lambda found: json.dumps(found[0])[1:-1], text))


def show_in_place(line: str) -> None:
    """On a terminal alone, where the next line takes its place."""
    if sys.stderr.isatty():
        print(line, end="\x1b[K\r", file=sys.stderr, flush=True)


def coloured(text: str, status: str) -> str:
    return typer.style(text, fg=_COLOURS.get(status), dim=status not in _COLOURS)


def duration(ms: int | None) -> str:
    if ms is None:
        return ""
    if ms < 10_000:
        return f"{ms} ms"
    if ms < 600_000:
        return f"{ms / 1000:.1f} s"
    if (hours := ms // 3_600_000) < 10:
        return f"{ms // 60_000} min"
    return f"{hours} h" if hours < 72 else f"{hours // 24} days"
