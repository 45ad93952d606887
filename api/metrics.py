"""What Prometheus reads. Each app has its own registry, so several can share a process."""

from prometheus_client import CollectorRegistry, Counter, Gauge

from activities.metrics import SECONDS, CallMetrics, counter, histogram
from dagdefs.jobs import without_index
from dagdefs.trace import RunStatus, Trace

_RUN_SECONDS = (*SECONDS, 300, 1800, 3600, 6 * 3600, 24 * 3600)
_ENDINGS = [status.value for status in RunStatus if status is not RunStatus.RUNNING]


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.count_work_in(registry)
        self._flows: set[str] = set()
        self._runs = counter(registry, "runs", "Runs that have ended.", "flow", "status")
        self._failures = counter(
            registry, "run_failures", "Runs that ended with an error.", "flow", "node", "code"
        )
        self._nodes = counter(
            registry, "nodes", "Nodes of runs that have ended.", "flow", "node", "status"
        )
        self._run_seconds = histogram(
            registry, "run_duration_seconds", "How long a run took.", _RUN_SECONDS, "flow"
        )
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
        self.schedules_failing = self._gauge(
            "schedules_failing", "Unpaused schedules whose last firing was missed or refused."
        )
        self.callbacks_pending = self._gauge(
            "callbacks_pending", "Callbacks that have not been delivered, and are being tried."
        )
        self.callbacks_given_up = self._gauge(
            "callbacks_given_up", "Callbacks that were given up on, until retried or dismissed."
        )

    def count_work_in(self, registry: CollectorRegistry) -> None:
        """What a worker does, with or without an API beside it."""
        self.calls = CallMetrics(registry)
        self.firings = counter(
            registry, "schedule_firings", "Times that a schedule was due.", "schedule", "outcome"
        )
        self.callback_attempts = counter(
            registry, "callback_attempts", "Attempts at callbacks.", "flow", "adapter", "code"
        )

    def count_run(self, trace: Trace) -> None:
        flow = trace.flow
        if flow not in self._flows:
            self._flows.add(flow)
            for status in _ENDINGS:  # `increase` misses the first value of a series.
                self._runs.of(flow, status)
        self._runs.of(flow, trace.status.value).inc()
        self._run_seconds.of(flow).observe(trace.total_ms / 1000)
        if trace.error:
            self._failures.of(
                flow, without_index(trace.error.node_id or ""), trace.error.code
            ).inc()
        for node in trace.nodes:
            if not node.reused:
                self._nodes.of(flow, without_index(node.node_id), node.status.value).inc()

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(name, meaning, namespace="tracewalk", registry=self.registry)

    def _counter(self, name: str, meaning: str) -> Counter:
        return Counter(name, meaning, namespace="tracewalk", registry=self.registry)
