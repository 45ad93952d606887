"""How a run names its sub-runs. Whoever drives it drives those too, each with its own scheduler."""

import uuid
from dataclasses import dataclass

from dagdefs.nodes.contract import SubRun
from dagdefs.plan import Plan
from dagdefs.resumption import Resumption
from dagdefs.trace import Parent, Request

_IDS = uuid.UUID("0c7d9b52-6e3f-4a81-b4d6-93f1a5e2c708")


@dataclass(frozen=True, slots=True)
class Child:
    """Run this plan to its end, and deliver `Reply(handover=its_scheduler.handover())`."""

    parent: Parent
    request_id: str
    seed: str
    plan: Plan
    version: int | None
    request: Request
    resumption: Resumption | None

    @property
    def node_id(self) -> str:
        return self.parent.node_id


@dataclass(frozen=True, slots=True)
class Lineage:
    request_id: str
    seed: str
    """Idempotency keys are made from it, so a resumed run has the same."""
    resumption: Resumption | None

    def child(self, node_id: str, wanted: SubRun) -> Child:
        return Child(
            Parent(request_id=self.request_id, node_id=node_id, key=wanted.key),
            str(uuid.uuid5(_IDS, f"{self.request_id}/{wanted.key}")),
            f"{self.seed}/{wanted.key}",
            wanted.plan,
            wanted.version,
            wanted.request,
            self.resumption.sub_runs.get(wanted.key) if self.resumption else None,
        )
