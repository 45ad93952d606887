"""A compiled flow. It is a run's input, so a history can be read with no flow store."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from dagdefs.calls import AdapterProfile
from dagdefs.definition import Definition
from dagdefs.model import Model
from dagdefs.values import dump_json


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
        fields = {name: getattr(self, name) for name in Plan.model_fields}
        return Plan(**fields | {"adapters": current})
