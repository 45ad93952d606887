"""Draws a trace in the terminal."""

import shutil
import sys
import textwrap
from datetime import datetime
from typing import Any

import typer
from rich.cells import cell_len

from tracewalk.cli.kinship import ties_of
from tracewalk.cli.output import coloured, duration, printable

Node = dict[str, Any]

_LONGEST_NAME = 24  # A longer one pushes its own row aside, and no other.
_STATUS_WIDTH = 11


def print_waterfall(trace: dict[str, Any], explanations: dict[str, str]) -> None:
    status = coloured(trace["status"], trace["status"])
    title = typer.style(f"{printable(trace['flow'])} v{trace['version']}", bold=True)
    page = _Page(trace)
    lines = [f"{title}  {status}  {printable(trace['request_id'])}", "", page.axis()]
    for node in trace["nodes"]:
        lines += page.rows(node, printable(_note(node, explanations[node["node_id"]])))
    if related := [*ties_of(trace)]:
        lines += ["", *map(printable, related)]
    if (error := trace.get("error")) and "node_id" not in error:
        lines += ["", printable(error["message"])]
    typer.echo("\n".join(line.rstrip() for line in lines))


class _Page:
    """Notes are wrapped for a terminal. In a pipe, each node keeps to one line."""

    def __init__(self, trace: dict[str, Any]) -> None:
        self._total = duration(trace["total_ms"])
        self._name_width = min(_LONGEST_NAME, max(cell_len(it["node_id"]) for it in trace["nodes"]))
        self._margin = self._name_width + 2 + _STATUS_WIDTH
        self._columns = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
        self._bar_width = max(16, min(40, (self._columns - self._margin) // 2))
        self._ruler = _Ruler(trace, self._bar_width)

    def axis(self) -> str:
        axis = "0 " + f" {self._total}".rjust(self._bar_width - 2, "·")
        return " " * self._margin + typer.style(axis, dim=True)

    def rows(self, node: Node, note: str) -> list[str]:
        name, status = printable(node["node_id"]), node["status"]
        row = name + " " * max(self._name_width - cell_len(name), 0)
        row += "  " + coloured(status.ljust(_STATUS_WIDTH), status)
        if "started_at" not in node:  # It has no bar, so its note takes that place.
            first, *rest = self._wrapped(note.removeprefix("Skipped: "))
            return [row + first.lstrip(), *rest]
        took = f" {duration(node.get('duration_ms') or None):>8}  "
        row += coloured(self._ruler.bar(node), status) + took
        if self._margin + self._bar_width + cell_len(took + note) <= self._columns or not note:
            return [row + note]
        return [row, *self._wrapped(note)]

    def _wrapped(self, note: str) -> list[str]:
        lines = textwrap.wrap(note, max(self._columns - self._margin, 20)) or [""]
        return [" " * self._margin + line for line in lines]


def _note(node: Node, explanation: str) -> str:
    is_plain = node["status"] == "ok" and len(node.get("attempts", ())) < 2
    has_more = node.keys() & {"evidence", "items", "compensation", "reused"}
    if is_plain and not has_more and node["type"] not in ("router.try", "wait.signal"):
        return str(node.get("message") or node.get("adapter") or "")
    return explanation


class _Ruler:
    def __init__(self, trace: dict[str, Any], width: int) -> None:
        self._start = datetime.fromisoformat(trace["started_at"])
        self._total_ms: int = max(trace["total_ms"], 1)
        self._width = width

    def bar(self, node: Node) -> str:
        """A failed attempt is hatched, and the wait before the next one is a line."""
        cells = [" "] * self._width
        if attempts := node.get("attempts"):
            first, last = (self._cell(self._begin_ms(attempts[at])) for at in (0, -1))
            cells[first:last] = "─" * (last - first)
            for attempt in attempts:
                self._paint(cells, attempt, "▒" if "error" in attempt else "█")
        elif "started_at" in node:
            self._paint(cells, node, "│" if node.get("duration_ms") == 0 else "█")
        return "".join(cells)

    def _paint(self, cells: list[str], span: Node, mark: str) -> None:
        begin_ms = self._begin_ms(span)
        first = self._cell(begin_ms)
        last = self._cell(begin_ms + span.get("duration_ms", self._total_ms))
        cells[first : last + 1] = mark * (last + 1 - first)

    def _begin_ms(self, span: Node) -> float:
        return (datetime.fromisoformat(span["started_at"]) - self._start).total_seconds() * 1000

    def _cell(self, ms: float) -> int:
        return max(0, min(self._width - 1, int(ms / self._total_ms * self._width)))
