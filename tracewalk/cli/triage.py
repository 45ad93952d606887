"""What `runs --failures` and `runs --stuck` print."""

import shlex
import sys
from typing import Any

from tracewalk.cli.output import printable
from tracewalk.cli.tables import moment, print_table

_FLAGS = {
    "flow": "--flow",
    "version": "--from-version",
    "status": "--status",
    "failed_node": "--failed-node",
    "error_code": "--error-code",
    "first_at": "--since",
}
_CAUSES = {
    "workflow_task_failing": "its workflow task keeps failing",
    "workflow_task_not_taken": "no worker takes its workflow task",
    "activity_not_taken": "no worker takes its call",
}


def print_failures(found: dict[str, Any]) -> None:
    if not (groups := found["groups"]):
        print(f"No failure since {moment(found['since'])} is left to resume.", file=sys.stderr)
        return
    headings = ("RUNS", "STATUS", "FLOW", "NODE", "CODE", "FIRST", "LAST", "EXAMPLE")
    print_table(headings, map(_group_cells, groups))
    if first := next((it for it in groups if it["compensated"] < it["count"]), None):
        words = [str(it) for key, flag in _FLAGS.items() if first[key] for it in (flag, first[key])]
        command = printable(shlex.join(["tracewalk", "resume", *words, "--dry-run"]))
        which = "first group" if first is groups[0] else "first group that was not undone"
        print(f"\nTo check a resume of the {which}:\n{command}", file=sys.stderr)


def _group_cells(group: dict[str, Any]) -> tuple[str, ...]:
    undone = f" ({group['compensated']} undone)" if group["compensated"] else ""
    return (
        f"{group['count']}{undone}",
        group["status"],
        f"{group['flow']} v{group['version']}",
        group["failed_node"] or "",
        group["error_code"] or "",
        moment(group["first_at"]),
        moment(group["last_at"]),
        group["example"],
    )


def print_stalls(found: dict[str, Any]) -> None:
    print_table(("TASK QUEUE", "WORKERS", "FOR"), map(_queue_cells, found["queues"]))
    print()
    if found["stuck"]:
        headings = ("REQUEST ID", "FLOW", "SINCE", "TASK QUEUE", "NODE", "CAUSE")
        print_table(headings, map(_stuck_cells, found["stuck"]))
    else:
        print("No run is stuck.")
    if found["examined"] < found["open_runs"]:
        told = f"{found['examined']} of {found['open_runs']} open runs were examined"
        print(f"Only {told}. Narrow them with --flow.", file=sys.stderr)


def _queue_cells(queue: dict[str, Any]) -> tuple[str, ...]:
    return queue["name"], str(queue["workers"] or "none"), ", ".join(queue["adapters"]) or "flows"


def _stuck_cells(run: dict[str, Any]) -> tuple[str, ...]:
    return (
        run["request_id"],
        f"{run['flow']} v{run['version']}",
        moment(run["since"]),
        run["task_queue"],
        run["node_id"] or "",
        _CAUSES[run["cause"]],
    )
