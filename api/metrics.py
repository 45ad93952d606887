"""What Prometheus reads. Each app has its own registry, so several can share a process."""

from prometheus_client import CollectorRegistry, Counter, Gauge


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.archive_lag = self._gauge(
            "archive_lag_seconds", "How long ago the oldest run not yet swept could have closed."
        )
        self.archive_backlog = self._gauge(
            "archive_backlog_runs", "Runs that could not be archived, and will be tried again."
        )
        self.archived = self._counter("archived_runs", "Runs that this process has archived.")
        self.lost = self._counter("lost_runs", "Runs that Temporal deleted before they were read.")
        self.seal_lag = self._gauge(
            "audit_seal_lag_seconds", "How long ago the audit log was last sealed to its end."
        )

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(name, meaning, namespace="tracewalk", registry=self.registry)

    def _counter(self, name: str, meaning: str) -> Counter:
        return Counter(name, meaning, namespace="tracewalk", registry=self.registry)
