"""In a case, a name that leaves out an index stands for every item."""

import itertools
import re


def standing_for(name: str) -> list[str]:
    """The name itself comes first, and the one with no index last."""
    parts = re.split(r"(\[[0-9]+\])", name)
    choices = [(part, "") if position % 2 else (part,) for position, part in enumerate(parts)]
    return ["".join(it) for it in itertools.product(*choices)]
