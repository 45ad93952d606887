"""Verifies an export with nothing but public keys, a line at a time."""

import contextlib
import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter, ValidationError

from api.audit.canonical import NO_HASH, canonical, link
from api.audit.contents import Contents, Unverified, name_of
from api.audit.lines import Checkpoint, End, Header, Line, Record, Signed
from api.audit.promptness import Promptness, Wait
from api.audit.tree import Frontier, root_by_proof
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
) -> Verified:
    """Raises Unverified at the first fault. Until it returns, nothing that it tells is proven."""
    lines = _parsed(text)
    header = next(lines, None)
    if not isinstance(header, Header):
        raise Unverified("The export's first line is missing: it has lost its head.")
    _check_key(header.key, trusted, "The export")
    for checkpoint in earlier:
        _check_signature(checkpoint, f"The earlier checkpoint of {checkpoint.size} records")
    chain = _WholeLog(earlier) if header.request_id is None else _OneRun(earlier, trusted)
    with contextlib.closing(Contents()) as contents:
        end, decisions = _walk(lines, chain, contents, tell)
        checkpoint = _check_end(end, header, chain, trusted)
        if next(lines, None):
            raise Unverified("The export goes on after its last line.")
        contents.check_erasures()
    return Verified(checkpoint, chain.records, chain.promptness.longest, decisions)


class _Chain:
    def __init__(self, earlier: Sequence[Checkpoint]) -> None:
        self._earlier = earlier
        self.checkpoint: Checkpoint | None = None
        self.records = 0
        self.position = 0
        self.promptness = Promptness()

    def add_record(self, record: Record) -> None:
        if record.position <= self.position:
            raise Unverified(f"{name_of(record)} is repeated, or out of order.")
        if link(record.position, record.previous, canonical(record.event)) != record.hash:
            raise Unverified(f"{name_of(record)} was changed: it does not have its sealed hash.")
        self.records += 1
        self.position = record.position
        self.promptness.add_record(record)

    def add_checkpoint(self, checkpoint: Checkpoint) -> None:
        _check_signature(checkpoint, f"The checkpoint at record {checkpoint.size}")
        self.checkpoint = checkpoint

    def finish(self, end: End, checkpoint: Checkpoint) -> None:
        for it in self._earlier:
            if it.size > checkpoint.size:
                raise _rewritten(it, f"it ends at record {checkpoint.size}")

    def _compare_with_earlier(self, size: int, root: Callable[[], str]) -> None:
        for it in self._earlier:
            if it.size == size and it.root != root():
                raise _rewritten(it, f"records 1 to {size} are no longer the same")


class _WholeLog(_Chain):
    def __init__(self, earlier: Sequence[Checkpoint]) -> None:
        super().__init__(earlier)
        self._frontier = Frontier()
        self._previous = NO_HASH

    def add_record(self, record: Record) -> None:
        if record.position > (due := self.position + 1):
            found = f"record {record.position} stands in its place"
            raise Unverified(f"Record {due} is missing, or out of order: {found}.")
        super().add_record(record)
        if record.previous != self._previous or record.proof is not None or record.first_seal:
            raise Unverified(f"Record {due - 1} or {due} was replaced: the two do not link up.")
        self._previous = record.hash
        self._frontier.append(bytes.fromhex(record.hash))
        self._compare_with_earlier(record.position, self._root)

    def add_checkpoint(self, checkpoint: Checkpoint) -> None:
        before = self.checkpoint
        super().add_checkpoint(checkpoint)
        if checkpoint.size > self.position:
            raise Unverified(f"Record {self.position + 1} is missing, or out of order.")
        follows = checkpoint.previous == (before.hash() if before else NO_HASH)
        if checkpoint.size < self.position or not follows:
            fault = "is out of place, or the one before it is missing"
            raise Unverified(f"The checkpoint at record {checkpoint.size} {fault}.")
        if checkpoint.root != self._root():
            first = before.size + 1 if before else 1
            among = f"One of records {first} to" if first < checkpoint.size else "Record"
            raise Unverified(f"{among} {checkpoint.size} is not what its checkpoint signed.")
        self.promptness.add_checkpoint(checkpoint)

    def finish(self, end: End, checkpoint: Checkpoint) -> None:
        if checkpoint.size < self.position:
            raise Unverified(f"Record {checkpoint.size + 1} is covered by no checkpoint.")
        super().finish(end, checkpoint)

    def _root(self) -> str:
        return self._frontier.root().hex()


class _OneRun(_Chain):
    def __init__(self, earlier: Sequence[Checkpoint], trusted: Collection[str]) -> None:
        super().__init__(earlier)
        self._trusted = trusted
        self._positions: list[int] = []

    def add_record(self, record: Record) -> None:
        super().add_record(record)
        if (checkpoint := self.checkpoint) is None:
            raise Unverified(f"{name_of(record)} lacks the checkpoint that should come before it.")
        _check_proof(record, record.proof or (), checkpoint)
        if record.first_seal is None:
            raise Unverified(f"{name_of(record)} lacks the checkpoint that first covered it.")
        first = record.first_seal.checkpoint
        _check_signature(first, f"The checkpoint that first covered record {record.position}")
        _check_proof(record, record.first_seal.proof, first)
        self.promptness.add_checkpoint(first if first.key in self._trusted else checkpoint)
        self._positions.append(record.position)

    def add_checkpoint(self, checkpoint: Checkpoint) -> None:
        if self.checkpoint:
            raise Unverified(f"The checkpoint at record {checkpoint.size} is one too many.")
        super().add_checkpoint(checkpoint)
        self._compare_with_earlier(checkpoint.size, lambda: checkpoint.root)

    def finish(self, end: End, checkpoint: Checkpoint) -> None:
        if odd := set(end.positions or ()) ^ set(self._positions):
            fault = "is not this run's" if min(odd) in self._positions else "is missing"
            raise Unverified(f"Record {min(odd)} {fault}.")
        super().finish(end, checkpoint)
        if any(it.size != checkpoint.size for it in self._earlier):
            raise Unverified("Only an export of the whole log can extend an earlier checkpoint.")


def _walk(
    lines: Iterator[Line],
    chain: _Chain,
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


def _check_record(record: Record, chain: _Chain, contents: Contents) -> list[Finding]:
    try:
        chain.add_record(record)
        return contents.check(record)
    except _MALFORMED:
        raise Unverified(f"{name_of(record)} is malformed.") from None


def _check_proof(record: Record, proof: Sequence[str], checkpoint: Checkpoint) -> None:
    leaf, siblings = bytes.fromhex(record.hash), list(map(bytes.fromhex, proof))
    root = root_by_proof(leaf, record.position, checkpoint.size, siblings)
    if record.position > checkpoint.size or root.hex() != checkpoint.root:
        raise Unverified(f"{name_of(record)} is not in the signed log: its proof fails.")


def _check_end(end: End, header: Header, chain: _Chain, trusted: Collection[str]) -> Checkpoint:
    _check_signature(end, "The export's last line")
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


def _check_signature(line: Signed, subject: str) -> None:
    if not line.is_genuine():
        raise Unverified(f"{subject} was changed: its signature fails.")


def _rewritten(checkpoint: Checkpoint, how: str) -> Unverified:
    which = f"the checkpoint of {checkpoint.size} records, signed at {checkpoint.at}"
    return Unverified(f"The log no longer extends {which}: {how}.")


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
