"""What Prometheus reads about calls."""

from collections.abc import Callable
from typing import Generic, TypeVar

from prometheus_client import CollectorRegistry, Counter, Histogram

from dagdefs.jobs import without_index

Metric = TypeVar("Metric", Counter, Histogram)

MOST_LABEL_SETS = 5_000
OVERFLOW = "_other"
SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)


class Bounded(Generic[Metric]):
    """Flows name their nodes and plugins their codes, so past a limit new ones share a series."""

    def __init__(self, labels: Callable[..., Metric], most: int = MOST_LABEL_SETS) -> None:
        self._labels: Callable[..., Metric] = labels
        self._most = most
        self._series: dict[tuple[str, ...], Metric] = {}

    def of(self, *labels: str) -> Metric:
        if labels not in self._series:
            if len(self._series) >= self._most:
                return self._labels(*[OVERFLOW] * len(labels))
            self._series[labels] = self._labels(*labels)
        return self._series[labels]


def counter(registry: CollectorRegistry, name: str, meaning: str, *labels: str) -> Bounded[Counter]:
    return Bounded(Counter(name, meaning, labels, "tracewalk", registry=registry).labels)


def histogram(
    registry: CollectorRegistry, name: str, meaning: str, buckets: tuple[float, ...], *labels: str
) -> Bounded[Histogram]:
    made = Histogram(name, meaning, labels, "tracewalk", registry=registry, buckets=buckets)
    return Bounded(made.labels, MOST_LABEL_SETS // 5)  # Each set is a series for every bucket.


class CallMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        where = ("flow", "node", "adapter")
        self._calls = counter(registry, "calls", "Attempts at calls.", *where, "code")
        self._seconds = histogram(
            registry, "call_duration_seconds", "How long an attempt took.", SECONDS, *where
        )

    def count(self, flow: str, node: str, adapter: str, error: str | None, ms: int) -> None:
        node = without_index(node)
        self._calls.of(flow, node, adapter, error or "ok").inc()
        self._seconds.of(flow, node, adapter).observe(ms / 1000)
