"""A Merkle tree over the log, shaped as in RFC 6962, so that a proof is logarithmic in its size.

Positions count from 1. The span (start, end) is the records after `start`, up to `end`.
"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import reduce

HASH_BYTES = 32

Span = tuple[int, int]


class Frontier:
    """The roots of the full subtrees, largest first: all that is needed to go on appending."""

    def __init__(self, size: int = 0, roots: Sequence[bytes] = ()) -> None:
        self.size = size
        self._roots = list(roots)

    def append(self, leaf: bytes) -> bytes:
        """Gives the leaf, then the root of each subtree that it completes."""
        self.size += 1
        completed = [leaf]
        while self.size % (1 << len(completed)) == 0:
            completed.append(_parent(self._roots.pop(), completed[-1]))
        self._roots.append(completed[-1])
        return b"".join(completed)

    def root(self) -> bytes:
        return root_of(self._roots)


def root_of(subtrees: Sequence[bytes]) -> bytes:
    return reduce(lambda right, left: _parent(left, right), reversed(subtrees))


def subtrees(span: Span) -> Iterator[tuple[int, int]]:
    """The last position and the height of each full subtree that makes up a span."""
    start, end = span
    while start < end:
        height = (end - start).bit_length() - 1
        start += 1 << height
        yield start, height


def siblings(position: int, size: int) -> list[Span]:
    """The spans whose roots prove a record, from its neighbour upwards."""
    start, end, spans = 0, size, []
    while end - start > 1:
        middle = start + (1 << (end - start - 1).bit_length() - 1)
        spans.append((middle, end) if position <= middle else (start, middle))
        start, end = (start, middle) if position <= middle else (middle, end)
    return spans[::-1]


def root_by_proof(leaf: bytes, position: int, size: int, proof: Sequence[bytes]) -> bytes:
    for (start, _), sibling in zip(siblings(position, size), proof, strict=True):
        leaf = _parent(leaf, sibling) if start >= position else _parent(sibling, leaf)
    return leaf


def _parent(left: bytes, right: bytes) -> bytes:
    return hashlib.sha256(b"\1" + left + right).digest()
