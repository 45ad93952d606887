"""The names under which a run's erasable data is kept."""

from enum import StrEnum


class Part(StrEnum):
    """Each is masked, and has a second, unmasked copy where the mask hides anything."""

    VALUES = "values"
    """Those of the trace: evidence, messages and the business key."""
    ANSWER = "answer"
    PAYLOADS = "payloads"
    """The request, and what each node sent and gave."""

    @property
    def unmasked(self) -> str:
        """Sealed like the rest, but never exported."""
        return f"unmasked_{self}"
