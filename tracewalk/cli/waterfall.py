"""Draws a trace in the terminal."""

import shutil
from datetime import datetime
from typing import Any

import typer
from rich.cells import cell_len

from tracewalk.cli.output import duration, printable

Node = dict[str, Any]

COLOURS = {
    "ok": "green",
    "running": "cyan",
    "fallback": "yellow",
    "partial": "yellow",
    "error": "red",
    "failed": "red",
    "timed_out": "red",
    "terminated": "red",
}


def coloured(text: str, status: str) -> str:
    return typer.style(text, fg=COLOURS.get(status), dim=status not in COLOURS)


def print_waterfall(trace: dict[str, Any], explanations: dict[str, str]) -> None:
    status = coloured(trace["status"], trace["status"])
    title = typer.style(f"{printable(trace['flow'])} v{trace['version']}", bold=True)
    lines = [
        f"{title}  {status}  {duration(trace['total_ms'])}  {printable(trace['request_id'])}",
        "",
    ]
    name_width = max(cell_len(node["node_id"]) for node in trace["nodes"])
    ruler = _Ruler(trace, max(12, min(40, shutil.get_terminal_size().columns - name_width - 62)))
    for node in trace["nodes"]:
        name = node["node_id"] + " " * (name_width - cell_len(node["node_id"]))
        picture = coloured(f"{node['status']:<9} {ruler.bar(node)}", node["status"])
        note = printable(_note(node, explanations[node["node_id"]]))
        lines.append(f"{name}  {picture} {duration(node.get('duration_ms')):>8}  {note}".rstrip())
    if (error := trace.get("error")) and "node_id" not in error:
        lines += ["", printable(error["message"])]
    typer.echo("\n".join(lines))


def _note(node: Node, explanation: str) -> str:
    is_plain = (
        node["status"] == "ok" and "evidence" not in node and len(node.get("attempts", ())) < 2
    )
    if is_plain and node["type"] != "router.try":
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
            self._paint(cells, node, "─")
            for attempt in attempts:
                self._paint(cells, attempt, "▒" if "error" in attempt else "█")
        elif "started_at" in node:
            self._paint(cells, node, "│" if node.get("duration_ms") == 0 else "█")
        return "".join(cells)

    def _paint(self, cells: list[str], span: Node, mark: str) -> None:
        begin_ms = (datetime.fromisoformat(span["started_at"]) - self._start).total_seconds() * 1000
        first = self._cell(begin_ms)
        last = self._cell(begin_ms + span.get("duration_ms", self._total_ms))
        cells[first : last + 1] = mark * (last + 1 - first)

    def _cell(self, ms: float) -> int:
        return max(0, min(self._width - 1, int(ms / self._total_ms * self._width)))
