"""Ids that are the same on every replay."""

import hashlib
from uuid import UUID


def derived_id(namespace: UUID, name: str) -> str:
    """`str(uuid5(namespace, name))`, which takes three times as long. Every call needs one."""
    h = hashlib.sha1(namespace.bytes + name.encode(), usedforsecurity=False).hexdigest()
    variant = "89ab"[int(h[16], 16) % 4]
    return f"{h[:8]}-{h[8:12]}-5{h[13:16]}-{variant}{h[17:20]}-{h[20:32]}"
