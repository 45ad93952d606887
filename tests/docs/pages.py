"""Reads the docs, and follows a page as its reader would."""

import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.waiting import PATIENCE_S

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"(?:Save this as `(\S+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
_NEXT_STEP = "--- next step ---"


@dataclass
class Step:
    commands: str
    shown: str = ""


def steps_of(text):
    """A `sh` block is run, and a `text` block has lines that the one before it prints."""
    steps = []
    for file, language, block in FENCE.findall(text):
        if file:
            steps.append(Step(f"printf %s {shlex.quote(block)} > {file}"))
        elif language == "sh":
            steps.append(Step(block))
        else:
            assert language == "text", f"Neither run nor checked:\n{block}"
            steps[-1].shown = block
    return steps


def follow(text, env, folder=ROOT):
    """In one shell, which stops at the first failure. Gives what it printed."""
    steps = steps_of(text)
    script = f"\necho {_NEXT_STEP}\n".join(step.commands for step in steps)
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=PATIENCE_S,
    )
    assert done.returncode == 0, done.stdout
    for step, printed in zip(steps, done.stdout.split(_NEXT_STEP), strict=True):
        for line in step.shown.splitlines():
            pattern = ".*".join(re.escape(part.strip()) for part in line.split("…"))
            assert re.search(pattern, printed), f"No line is like {line!r} in:\n{printed}"
    return done.stdout
