"""Checks that the records of an export are those that were signed, by links or by proofs."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from api.audit.canonical import NO_HASH, canonical, link
from api.audit.contents import Unverified, name_of
from api.audit.lines import Checkpoint, End, Record, Signed
from api.audit.promptness import Promptness
from api.audit.tree import Frontier, root_by_proof


@dataclass
class Chain:
    earlier: Sequence[Checkpoint]
    trusted: Collection[str]
    promptness: Promptness
    checkpoint: Checkpoint | None = None
    records: int = 0
    position: int = 0

    def add_record(self, record: Record) -> None:
        if record.position <= self.position:
            raise Unverified(f"{name_of(record)} is repeated, or out of order.")
        if link(record.position, record.previous, canonical(record.event)) != record.hash:
            raise Unverified(f"{name_of(record)} was changed: it does not have its sealed hash.")
        self.records += 1
        self.position = record.position
        self.promptness.add_record(record)

    def add_checkpoint(self, checkpoint: Checkpoint) -> None:
        check_signature(checkpoint, f"The checkpoint at record {checkpoint.size}")
        self.checkpoint = checkpoint

    def finish(self, end: End, checkpoint: Checkpoint) -> None:
        for it in self.earlier:
            if it.size > checkpoint.size:
                raise _rewritten(it, f"it ends at record {checkpoint.size}")

    def _compare_with_earlier(self, size: int, root: Callable[[], str]) -> None:
        for it in self.earlier:
            if it.size == size and it.root != root():
                raise _rewritten(it, f"records 1 to {size} are no longer the same")


@dataclass
class WholeLog(Chain):
    _frontier: Frontier = field(default_factory=Frontier)
    _previous: str = NO_HASH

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


@dataclass
class OneRun(Chain):
    _positions: list[int] = field(default_factory=list)

    def add_record(self, record: Record) -> None:
        super().add_record(record)
        if (checkpoint := self.checkpoint) is None:
            raise Unverified(f"{name_of(record)} lacks the checkpoint that should come before it.")
        _check_proof(record, record.proof or (), checkpoint)
        if record.first_seal is None:
            raise Unverified(f"{name_of(record)} lacks the checkpoint that first covered it.")
        first = record.first_seal.checkpoint
        check_signature(first, f"The checkpoint that first covered record {record.position}")
        _check_proof(record, record.first_seal.proof, first)
        self.promptness.add_checkpoint(first if first.key in self.trusted else checkpoint)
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
        if any(it.size != checkpoint.size for it in self.earlier):
            raise Unverified("Only an export of the whole log can extend an earlier checkpoint.")


def _check_proof(record: Record, proof: Sequence[str], checkpoint: Checkpoint) -> None:
    leaf, siblings = bytes.fromhex(record.hash), list(map(bytes.fromhex, proof))
    root = root_by_proof(leaf, record.position, checkpoint.size, siblings)
    if record.position > checkpoint.size or root.hex() != checkpoint.root:
        raise Unverified(f"{name_of(record)} is not in the signed log: its proof fails.")


def check_signature(line: Signed, subject: str) -> None:
    if not line.is_genuine():
        raise Unverified(f"{subject} was changed: its signature fails.")


def _rewritten(checkpoint: Checkpoint, how: str) -> Unverified:
    which = f"the checkpoint of {checkpoint.size} records, signed at {checkpoint.at}"
    return Unverified(f"The log no longer extends {which}: {how}.")
