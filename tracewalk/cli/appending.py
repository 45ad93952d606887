"""Adds a saved case to a test file, and leaves all that its author wrote as it is."""

import re
from pathlib import Path

from api.trials.cases import read_suite
from dagdefs.errors import InvalidDefinition
from tracewalk.definitions import problems_in
from tracewalk.errors import CommandError


def with_case_added(path: Path, source: bytes, saved: str) -> bytes:
    """`saved` is a test file that ends with its one case."""
    with problems_in(path):
        suite, [case] = read_suite(source), read_suite(saved.encode()).file.cases
    if any(it.name == case.name for it in suite.file.cases):
        raise CommandError(f"{path} has the case `{case.name}` already.")
    text = source.decode()
    first = re.search(r"^\ufeff?cases:.*?^( *)-\s", text, re.MULTILINE | re.DOTALL)
    indent, newline = first[1] if first else "", "\r\n" if "\r\n" in text else "\n"
    lines = saved.partition("\ncases:\n")[2].split("\n")[:-1]
    added = "".join(f"{indent if line else ''}{line}{newline}" for line in lines)
    grown = (text + ("" if text.endswith("\n") else newline) + added).encode()
    try:
        if read_suite(grown).file.cases == (*suite.file.cases, case):
            return grown
    except InvalidDefinition:
        pass
    raise CommandError(f"To take another case, {path} must end with its `cases`, each after a `-`.")
