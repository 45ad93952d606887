"""How a run is tied to others, for commands that describe one."""

from collections.abc import Iterator
from typing import Any


def ties_of(trace: dict[str, Any]) -> Iterator[str]:
    """The request ids to look at next."""
    if earlier := trace.get("resumed_from"):
        yield f"Resumes {earlier}"
    if later := trace.get("resumed_by"):
        yield f"Resumed as {later}"
    if parent := trace.get("parent"):
        yield f"Part of {parent['request_id']}, at {parent['node_id']}"
    for node in trace.get("nodes", ()):
        yield from (f"{node['node_id']} ran {it}" for it in node.get("sub_runs", ()))
        undoings = node.get("compensation", {}).get("sub_runs", ())
        yield from (f"{node['node_id']} was compensated by {it}" for it in undoings)
