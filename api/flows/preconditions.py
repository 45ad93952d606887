"""`If-Match` and `If-None-Match` on a publish. A flow's entity tag is its current version."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Preconditions:
    """The versions that the publish may replace. 0 stands for a flow that does not exist."""

    if_match: str | None
    if_none_match: str | None

    def __contains__(self, version: object) -> bool:
        matches = self.if_match is None or _names(self.if_match, version)
        return matches and not _names(self.if_none_match or "", version)


def _names(tags: str, version: object) -> bool:
    """Weak tags too, since a proxy that compresses answers weakens their tags."""
    return version != 0 and (tags == "*" or str(version) in re.findall("[0-9]+", tags))
