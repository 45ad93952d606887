"""Verifies an export with nothing but public keys, a line at a time."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter, ValidationError

from api.audit.chains import Chain, OneRun, WholeLog, check_signature
from api.audit.contents import Contents, Unverified, name_of
from api.audit.lines import Checkpoint, End, Header, Line, Record
from api.audit.promptness import Promptness, Wait
from dagdefs.review import Finding

Tell = Callable[[Record, list[Finding]], None]

_LINE: TypeAdapter[Line] = TypeAdapter(Line)
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass
class Verified:
    checkpoint: Checkpoint
    records: int
    longest_wait: Wait | None
    decisions: Counter[str | None] = field(default_factory=Counter)
    """By what withheld their evidence. Under None, those that were judged again."""


def verify(
    text: Iterable[bytes],
    trusted: Collection[str],
    earlier: Sequence[Checkpoint] = (),
    tell: Tell | None = None,
    excused_until: datetime | None = None,
) -> Verified:
    """Raises Unverified at the first fault. Until it returns, nothing that it tells is proven.

    A late seal is a fault too, unless it was made by `excused_until`.
    """
    lines = _parsed(text)
    header = next(lines, None)
    if not isinstance(header, Header):
        raise Unverified("The export's first line is missing: it has lost its head.")
    _check_key(header.key, trusted, "The export")
    for checkpoint in earlier:
        check_signature(checkpoint, f"The earlier checkpoint of {checkpoint.size} records")
    promptness = Promptness(excused_until)
    chain = (WholeLog if header.request_id is None else OneRun)(earlier, trusted, promptness)
    with contextlib.closing(Contents()) as contents:
        end, decisions = _walk(lines, chain, contents, tell)
        checkpoint = _check_end(end, header, chain, trusted)
        if next(lines, None):
            raise Unverified("The export goes on after its last line.")
        contents.check_erasures()
    promptness.check()
    return Verified(checkpoint, chain.records, promptness.longest, decisions)


def _walk(
    lines: Iterator[Line],
    chain: Chain,
    contents: Contents,
    tell: Tell | None,
) -> tuple[End, Counter[str | None]]:
    decisions: Counter[str | None] = Counter()
    for line in lines:
        match line:
            case End():
                return line, decisions
            case Checkpoint():
                chain.add_checkpoint(line)
            case Header():
                raise Unverified(f"A second first line follows record {chain.position}.")
            case Record():
                findings = _check_record(line, chain, contents)
                decisions.update(finding.withheld for finding in findings)
                if tell:
                    tell(line, findings)
    raise Unverified(f"The export is cut off after record {chain.position}.")


def _check_record(record: Record, chain: Chain, contents: Contents) -> list[Finding]:
    try:
        chain.add_record(record)
        return contents.check(record)
    except _MALFORMED:
        raise Unverified(f"{name_of(record)} is malformed.") from None


def _check_end(end: End, header: Header, chain: Chain, trusted: Collection[str]) -> Checkpoint:
    check_signature(end, "The export's last line")
    if (end.key, end.request_id) != (header.key, header.request_id):
        raise Unverified("The export's first line was changed.")
    if (checkpoint := chain.checkpoint) is None or checkpoint.hash() != end.checkpoint:
        fault = f"The export has lost its tail, after record {chain.position}."
        raise Unverified(f"{fault} {end.fault}" if end.fault else fault)
    chain.finish(end, checkpoint)
    if end.fault:
        raise Unverified(f"The server could not seal past record {checkpoint.size}. {end.fault}")
    _check_key(checkpoint.key, trusted, f"The checkpoint at record {checkpoint.size}")
    return checkpoint


def _check_key(key: str, trusted: Collection[str], subject: str) -> None:
    if key not in trusted:
        raise Unverified(f"{subject} is signed with another key than the one given: {key}.")


def _parsed(text: Iterable[bytes]) -> Iterator[Line]:
    position = 0
    for number, raw in enumerate(text, 1):
        if raw.isspace():
            continue
        try:
            line = _LINE.validate_python(json.loads(raw, object_pairs_hook=_without_repeats))
        except (ValueError, RecursionError) as error:
            fault = "was changed" if isinstance(error, ValidationError) else "is cut off or damaged"
            raise Unverified(f"Line {number}, after record {position}, {fault}.") from None
        position = line.position if isinstance(line, Record) else position
        yield line


def _without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key given twice, a reader could believe the value that was not checked."""
    if len(unique := dict(members)) < len(members):
        raise ValueError("a key is repeated")
    return unique
