"""The contract of an adapter kind, built in or from a plugin."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import Field

from dagdefs import limits
from dagdefs.calls import AdapterProfile, Call
from dagdefs.kinds import args
from dagdefs.model import NOT_BOOLEAN, Model
from dagdefs.values import Json

Count = Annotated[int, Field(ge=1), NOT_BOOLEAN]
Milliseconds = Annotated[int, Field(ge=1, le=limits.DURATION_MS), NOT_BOOLEAN]


class BreakerConfig(Model):
    failures: Count = 5
    """Retryable failures in a row that open the circuit."""
    open_ms: Milliseconds = 30_000
    """How long calls are refused before one is let through as a trial."""


class AdapterConfig(Model, hide_input_in_errors=True):
    """One entry of the adapters file. Its limits hold for each worker on its own."""

    kind: str
    concurrency: Count | None = None
    """The most calls in flight at once."""
    rate_per_second: Annotated[float, Field(gt=0, strict=True)] | None = None
    """The most calls begun in a second, evenly spaced."""
    wait_ms: Annotated[int, Field(ge=0, le=limits.ADAPTER_WAIT_MS), NOT_BOOLEAN] = (
        limits.ADAPTER_WAIT_MS
    )
    """The longest that a call waits for its turn under those two limits."""
    circuit_breaker: BreakerConfig | None = None

    def profile(self) -> AdapterProfile:
        return AdapterProfile(kind=self.kind)


class Adapter(ABC):
    """One named backend. A worker makes it once, at start, and calls it concurrently.

    The worker applies timeouts, limits and cancellation, and the workflow retries, so `call`
    only makes one attempt.
    """

    Args: ClassVar[type[args.Args]]
    """What a flow may ask. `Args.kind` is the name of the kind."""
    Config: ClassVar[type[AdapterConfig]] = AdapterConfig
    """What the operator may set."""
    checks_results: ClassVar[bool] = False
    """Every result is known to be JSON within the limits, so the worker need not walk it."""

    def __init__(self, config: Any) -> None:
        self.config = config

    @abstractmethod
    async def call(self, call: Call) -> Json:
        """Return the backend's result, or raise `CallError`."""

    async def close(self) -> None:  # noqa: B027 (most kinds hold nothing)
        """Let go of connections, when the worker stops."""
