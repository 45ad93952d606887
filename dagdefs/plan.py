"""A compiled flow. It is a run's input, so a history can be read with no flow store."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

from dagdefs import limits
from dagdefs.calls import AdapterProfile
from dagdefs.definition import Definition
from dagdefs.model import Model
from dagdefs.values import dump_json


class Batching(Model):
    """Marks a plan that `dagdefs.batches` made up, with a node for each job."""

    concurrency: int = limits.PARALLEL_CALLS
    tolerate: int = 0
    undoes: bool = False
    """Its jobs are compensations, so one that fails does not keep the rest from being tried."""


class Pinned(Model):
    version: int
    plan: "Plan"


class Plan(Model):
    schema_version: Literal[1] = 1
    flow: str
    definition: Definition
    layers: tuple[tuple[str, ...], ...]
    """Node ids. Every input of a node is in an earlier layer."""
    adapters: dict[str, AdapterProfile]
    """Those that the flow names."""
    headers: tuple[str, ...]
    """The request headers that the flow reads, in lower case. No others enter its run."""
    waits: int
    """How many nodes wait for a backend or a timer."""
    callees: tuple[str, ...] = ()
    """The flows that its nodes call."""
    has_sub_runs: bool = False
    """It calls a flow, goes through a list or compensates."""
    subflows: dict[str, Pinned] = {}
    """Each flow that it reaches, directly or not. `dagdefs.linking` adds them as a run starts."""
    inherited: tuple[tuple[str, ...], ...] = ()
    """Paths that are sensitive because of a flow that it calls or is called by."""
    batch: Batching | None = None

    @property
    def is_sensitive(self) -> bool:
        return bool(self.definition.sensitive or self.inherited)

    @property
    def reaches_sensitive(self) -> bool:
        """Then what it has to undo may be sensitive, even if nothing that it reads is."""
        return self.is_sensitive or any(it.plan.is_sensitive for it in self.subflows.values())

    @cached_property
    def packed(self) -> bytes:
        """The stored form, which `Plan.model_validate_json` reads."""
        return self.model_dump_json(exclude_unset=True).encode()

    @cached_property
    def digest(self) -> str:
        """Names the definition, however its file was laid out."""
        return hashlib.sha256(dump_json(self.definition.as_written())).hexdigest()

    def rebound(self, adapters: Mapping[str, AdapterProfile]) -> "Plan":
        """This plan, with what the operator has changed in its adapters since it was compiled."""
        current = {
            name: adapters[name] if name in adapters and adapters[name].kind == was.kind else was
            for name, was in self.adapters.items()
        }
        subflows = {
            name: Pinned(version=it.version, plan=it.plan.rebound(adapters))
            for name, it in self.subflows.items()
        }
        return self.changed(adapters=current, **({"subflows": subflows} if subflows else {}))

    def subflow(self, name: str) -> Pinned:
        """With the flows that it reaches in its turn."""
        if name not in self._linked:
            pinned = self.subflows[name]
            plan = pinned.plan.changed(subflows=self.reached_through(pinned.plan.callees))
            self._linked[name] = Pinned(version=pinned.version, plan=plan)
        return self._linked[name]

    def reached_through(self, callees: tuple[str, ...]) -> dict[str, Pinned]:
        reached: dict[str, Pinned] = {}
        for name in callees:
            reached |= {name: self.subflows[name]} | self.subflow(name).plan.subflows
        return reached

    def changed(self, **fields: Any) -> "Plan":
        """`model_copy` would also copy what has been cached."""
        return Plan(**{name: getattr(self, name) for name in self.model_fields_set} | fields)

    @cached_property
    def _linked(self) -> dict[str, Pinned]:
        return {}
