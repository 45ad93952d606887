"""What a back-test has found so far."""

from dataclasses import dataclass, field
from typing import Literal

from pydantic import Field

from api.trials.changes import ChangeKind, Verdict
from dagdefs.model import Model, Omittable


class Finding(Model):
    """Runs that fare alike."""

    verdict: Literal["changed", "unknown"]
    count: int
    message: str = Field(examples=["`d1` takes no, not yes"])
    node_id: Omittable[str] = None
    """Where they change, or else where the doubt arises."""
    change: Omittable[ChangeKind] = None
    """An unknown run has one too if it surely takes another branch first."""
    doubt: Omittable[str] = Field(None, examples=["unrecorded_call"])
    example: Omittable[str] = None
    """How the first of them differs. Never given for a run with sensitive values."""
    request_ids: tuple[str, ...]
    """Newest first. Only the last report has them all."""


class Backtest(Model):
    is_finished: bool
    total: int
    same: int
    changed: int
    unknown: int
    findings: list[Finding]
    """The changed, then the unknown, each with the largest first."""
    error: Omittable[str] = None
    """Why it ended early."""


@dataclass
class _Group:
    first: Verdict
    request_ids: list[str] = field(default_factory=list)

    def finding(self, most_ids: int | None) -> Finding:
        change, doubt = self.first.change, self.first.doubt
        parts = [it for it in (change, doubt) if it]
        return Finding(
            verdict="unknown" if doubt else "changed",
            count=len(self.request_ids),
            message=", and then ".join(part.message for part in parts),
            node_id=parts[0].node,
            change=change.kind if change else None,
            doubt=doubt.code if doubt else None,
            example=self.first.detail,
            request_ids=tuple(self.request_ids[:most_ids]),
        )


class Tally:
    def __init__(self, total: int) -> None:
        self._total = total
        self._same = 0
        self._groups: dict[object, _Group] = {}

    def add(self, request_id: str, verdict: Verdict) -> None:
        if not (verdict.change or verdict.doubt):
            self._same += 1
        else:
            key = verdict.change, verdict.doubt and verdict.doubt.message
            self._groups.setdefault(key, _Group(verdict)).request_ids.append(request_id)

    def report(self, is_finished: bool = False, error: str | None = None) -> Backtest:
        findings = [it.finding(None if is_finished else 3) for it in self._groups.values()]
        return Backtest(
            is_finished=is_finished,
            total=self._total,
            same=self._same,
            changed=sum(it.count for it in findings if it.verdict == "changed"),
            unknown=sum(it.count for it in findings if it.verdict == "unknown"),
            findings=sorted(findings, key=lambda it: (it.verdict, -it.count)),
            error=error,
        )
