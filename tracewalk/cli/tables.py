"""Columns of text on a terminal."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import typer

from tracewalk.cli.output import coloured, printable


def print_table(headings: Sequence[str], cells: Iterable[Sequence[str]]) -> None:
    """A column named STATUS is coloured."""
    from rich.cells import cell_len, set_cell_size

    rows = [headings, *(tuple(map(printable, row)) for row in cells)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        padded = list(map(set_cell_size, row, widths))
        if row is not headings and "STATUS" in headings:
            at = headings.index("STATUS")
            padded[at] = coloured(padded[at], row[at])
        typer.echo("  ".join(padded).rstrip())


def moment(instant: str) -> str:
    return f"{datetime.fromisoformat(instant):%Y-%m-%d %H:%M:%S}Z"
