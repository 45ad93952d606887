"""Prints results as Markdown, ready for the docs."""

import statistics


def figure(value):
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
    return "" if value is None else str(value)


def spread(values):
    """The median, with the lowest and the highest."""
    return f"{figure(statistics.median(values))} ({figure(min(values))}-{figure(max(values))})"


def print_table(title, rows):
    columns = list(rows[0])
    lines = [
        columns,
        ["---"] * len(columns),
        *([figure(row[it]) for it in columns] for row in rows),
    ]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
