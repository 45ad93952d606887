"""What the operator says about a database."""

from pydantic import StrictBool, field_validator

from activities.adapter import AdapterConfig, Count, Milliseconds
from activities.secret import Secret
from dagdefs.calls import AdapterProfile


class SqlConfig(AdapterConfig):
    url: Secret
    allow_writes: StrictBool = False
    max_rows: Count = 100_000
    """A longer result fails the call. It is never cut short."""
    statement_timeout_ms: Milliseconds | None = None
    """The longest that a statement may run, whatever its node's timeout."""
    concurrency: Count = 10
    """The most calls in flight at once, and so the size of the pool."""

    @field_validator("url")
    @classmethod
    def _is_postgresql(cls, url: Secret) -> Secret:
        if not url.root.startswith(("postgresql://", "postgres://", "${")):
            raise ValueError("should be a postgresql:// URL")
        return url

    def profile(self) -> AdapterProfile:
        return AdapterProfile(kind=self.kind, read_only=not self.allow_writes)
