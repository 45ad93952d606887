"""Each process keeps the plans that it has loaded, and what it has made of them.

Caches are bounded by size and not by count, since a plan may have three nodes or ten thousand.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from dagdefs import limits
from dagdefs.graph import Graph
from dagdefs.plan import Plan
from dagdefs.registry import REGISTRY

T = TypeVar("T")

_PACKED_BYTES = 2 * limits.MIB  # About a thousand small flows.


def plan_cache(packed: Callable[[T], bytes]) -> LRUCache[Any, T]:
    """`packed` gives the stored plan of an entry. However large, it takes at most half the room."""
    return LRUCache(_PACKED_BYTES, lambda entry: min(len(packed(entry)), _PACKED_BYTES // 2))


@cached(plan_cache(lambda plan: plan.packed), lock=threading.Lock())
def unpack_plan(packed: bytes) -> Plan:
    return Plan.model_validate_json(packed)


@cached(plan_cache(lambda graph: graph.plan.packed), lock=threading.Lock())
def graph_of(packed: bytes) -> Graph:
    return REGISTRY.load(unpack_plan(packed))
