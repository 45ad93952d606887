"""What routes work with, made once for each app."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated

from fastapi import Depends, Request
from opentelemetry.trace import Tracer

from api.access.credentials import Credentials
from api.archive.archiver import Archiver
from api.archive.recent import Recent
from api.audit.keys import KeyFile
from api.audit.sealer import Sealer
from api.flows.runnable import Runnables
from api.metrics import Metrics
from api.outages import Watchdog
from api.runs.admission import Admission
from api.store.database import Database
from api.waits import Waits
from dagdefs.nodes.contract import Adapters
from workflows.blobs import BlobStore
from workflows.runs import Runs, TemporalUnavailable


@dataclass
class Services:
    database: Database
    runs: Runs
    blobs: BlobStore
    adapters: Adapters
    audit_key: KeyFile
    key_lifetime: timedelta
    """Of an idempotency key."""
    temporal_ui_url: str | None = None
    credentials: Credentials | None = None
    """Without them there is no sign-in, and the API keeps to loopback."""
    tracer: Tracer | None = None
    waits: Waits = field(default_factory=Waits)
    metrics: Metrics = field(default_factory=Metrics)
    admission: Admission = field(init=False)
    runnables: Runnables = field(init=False)
    archiver: Archiver = field(init=False)
    recent: Recent = field(init=False)
    sealer: Sealer = field(init=False)
    temporal: Watchdog = field(init=False)
    """Left alone, the SDK retries for ten seconds before it admits to an outage."""

    def __post_init__(self) -> None:
        self.admission = Admission(self.runs)
        self.runnables = Runnables(self.database, self.adapters)
        self.archiver = Archiver(self.database, self.runs, self.metrics, self.tracer)
        self.recent = Recent(self.database, self.archiver)
        self.sealer = Sealer(self.database, self.audit_key)
        self.temporal = Watchdog(self.runs.is_reachable, TemporalUnavailable)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _actor(request: Request) -> str:
    actor: str = request.scope["user"].actor
    return actor


Using = Annotated[Services, Depends(_services)]
Actor = Annotated[str, Depends(_actor)]
"""Who is calling, as idempotency keys and the audit log name them."""
