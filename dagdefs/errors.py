"""What can go wrong: problems in a definition, errors in a run, and resumes that are refused."""

from collections.abc import Iterable
from typing import Any

from dagdefs import limits
from dagdefs.model import Model


class Problem(Model):
    """One reason why a definition is refused."""

    code: str
    message: str
    node_ids: tuple[str, ...] = ()
    line: int | None = None


class InvalidDefinition(Exception):
    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("; ".join(problem.message for problem in self.problems))


class FlowError(Exception):
    """Fails the node that raises it. The flow's caller sees `code` and `message`."""

    def __init__(self, code: str, message: str, evidence: dict[str, Any] | None = None) -> None:
        self.code = code
        self.message = shorten(message)
        self.evidence = None if evidence is None else {**evidence}
        super().__init__(self.message)


class CannotResume(Exception):
    def __init__(self, code: str, message: str, node_id: str | None = None) -> None:
        super().__init__(message)
        self.code, self.message, self.node_id = code, message, node_id


def shorten(text: str, most: int = limits.MESSAGE_CHARS) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
