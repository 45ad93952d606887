"""A node type."""

import hashlib
from collections.abc import Iterator

from tracewalk import Node, PortType, Result, Scope, Text


class Rollout(Node):
    """Sends a share of customers down a new branch, and each one always the same way."""

    type_name = "router.rollout"
    category = "routing"
    ports = {"new": PortType.ANY, "old": PortType.ANY}

    by: Text
    """Who is being routed, such as a customer's id."""
    percent: int
    """The share that takes `new`. Raising it sends nobody back to `old`."""

    def faults(self, adapters: object) -> Iterator[tuple[str, str]]:
        if not 0 <= self.percent <= 100:
            yield "invalid_definition", f"`{self.id}` needs a `percent` from 0 to 100."

    def run(self, scope: Scope) -> Result:
        # Not random() or hash(): a worker that replays this run must get the same answer.
        digest = hashlib.sha256(f"{self.id}/{self.by.render(scope)}".encode()).digest()
        bucket = int.from_bytes(digest[:8]) % 100
        port = "new" if bucket < self.percent else "old"
        return Result(scope.input, port, evidence={"bucket": bucket, "percent": self.percent})
