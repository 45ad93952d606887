"""Follows a bulk resume, and says how it went."""

import sys
import time
from typing import Any

from dagdefs.wording import counted
from tracewalk.cli.client import Client
from tracewalk.cli.output import print_json, printable, show_in_place
from tracewalk.cli.tables import moment, print_table
from tracewalk.errors import CommandError

Job = dict[str, Any]

_POLL_S = 0.5
_SUCCESSES = {"ok", "partial"}


def follow_job(client: Client, job: Job, wait: bool, as_json: bool) -> None:
    """Fails unless every run was resumed and succeeded or, in a dry run, can be resumed."""
    if not wait:
        print_json(job) if as_json else print(job["id"])
        return
    runs, since = counted(job["total"], "run"), moment(job["filter"]["since"])
    print(f"Job {job['id']} has {runs} that ended since {since}.", file=sys.stderr)
    advice = f"The job goes on. Follow it with `tracewalk resume --job {job['id']}`, or use --stop."
    try:
        job = _await_end(client, job)
    except CommandError as error:
        raise CommandError(f"{error}\n{advice}") from None
    except KeyboardInterrupt:
        print(f"\n{advice}", file=sys.stderr)
        raise
    print_report(job, as_json)
    if job["accepted"] < job["total"] or job["outcomes"].keys() - _SUCCESSES:
        verdict = "can be resumed" if job["dry_run"] else "is finished"
        raise CommandError(f"Not every run {verdict}.")


def _await_end(client: Client, job: Job) -> Job:
    """A terminal has one line that changes. A log gets a line for each change."""
    shown = ""
    while job["waiting"] or job["outcomes"].get("running"):
        if shown != (shown := _progress(job)):
            show_in_place(shown) if sys.stderr.isatty() else print(shown, file=sys.stderr)
        time.sleep(_POLL_S)
        job = client.get("resumes", job["id"])
    show_in_place("")
    return job


def print_report(job: Job, as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    if job["refusals"]:
        rows = ((it["request_id"], it["code"], it["detail"]) for it in job["refusals"])
        print_table(("NOT RESUMED", "CODE", "WHY"), rows)
    print(printable(_summary(job)))


def _progress(job: Job) -> str:
    """Half-way through a dry run, "0 of 3 can be resumed" would read as its verdict."""
    checked = job["total"] - job["waiting"]
    return f"{checked} of {job['total']} checked" if job["dry_run"] else _summary(job)


def _summary(job: Job) -> str:
    verb = "can be resumed" if job["dry_run"] else "resumed"
    counts = job["outcomes"] | {state: job[state] for state in ("refused", "stopped")}
    told = ", ".join(f"{count} {state}" for state, count in counts.items() if count)
    return f"{job['accepted']} of {job['total']} {verb}" + (f": {told}" if told else "")
