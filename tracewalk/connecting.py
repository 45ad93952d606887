"""Connects to Temporal: plainly, or with TLS, a client certificate or an API key."""

import functools
import logging
import ssl
from pathlib import Path

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.converter import DataConverter
from temporalio.runtime import LogForwardingConfig, LoggingConfig, Runtime, TelemetryConfig
from temporalio.service import GrpcCompression, TLSConfig

from tracewalk import logs
from tracewalk.errors import CommandError
from tracewalk.settings import Settings

# A read that was cancelled is not waited for, so Temporal has forgotten it when it ends.
_NORMAL = "Activity not found on completion"


async def connect(settings: Settings, converter: DataConverter = DataConverter.default) -> Client:
    address, api_key = settings.temporal_address, settings.temporal_api_key
    if address is None:
        raise CommandError("Set TRACEWALK_TEMPORAL_ADDRESS to a Temporal server's host:port.")
    tls = _tls(settings)
    try:
        return await Client.connect(
            address,
            namespace=settings.temporal_namespace,
            data_converter=converter,
            tls=tls or False,
            api_key=api_key.get_secret_value().strip() if api_key else None,
            runtime=_runtime(),
            # Large payloads go to the blob store, and gzip costs more than it saves on the rest.
            grpc_compression=GrpcCompression.NONE,
        )
    except (RuntimeError, ValueError) as error:
        how = "with TLS" if tls else "without TLS"
        raise CommandError(f"Cannot reach Temporal at {address}, {how}: {error}") from None


def _tls(settings: Settings) -> TLSConfig | None:
    ca, cert, key = settings.temporal_tls_ca, settings.temporal_tls_cert, settings.temporal_tls_key
    name = settings.temporal_tls_server_name
    is_implied = any((ca, cert, key, name, settings.temporal_api_key))
    if not (is_implied if settings.temporal_tls is None else settings.temporal_tls):
        return None
    config = TLSConfig(
        server_root_ca_cert=_read(ca, "CA"),
        client_cert=_read(cert, "CERT"),
        client_private_key=_read(key, "KEY"),
        domain=name,
    )
    if cert or key:
        _check_pair(cert, key)
    return config


def _read(path: Path | None, setting: str) -> bytes | None:
    try:
        return path.read_bytes() if path else None
    except OSError as error:
        raise CommandError(
            f"TRACEWALK_TEMPORAL_TLS_{setting}: cannot read {path}: {error.strerror}."
        ) from None


def _check_pair(cert: Path | None, key: Path | None) -> None:
    """The SDK would say only "transport error"."""
    both = "TRACEWALK_TEMPORAL_TLS_CERT and TRACEWALK_TEMPORAL_TLS_KEY"
    if not (cert and key):
        raise CommandError(f"Set both {both}, or neither.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(cert, key, password="")
    except ssl.SSLError:
        raise CommandError(
            f"{both} should be a certificate and its key, as PEM with no password."
        ) from None


@functools.cache
def _runtime() -> Runtime:
    """Brings the SDK's logs into ours. Its Rust core would write to the terminal, in colour."""
    logs.handler.addFilter(place_record)
    workflow.logger.workflow_info_on_message = False
    activity.logger.activity_info_on_message = False
    core = logging.getLogger("temporalio.core")
    core.addFilter(lambda record: _NORMAL not in record.getMessage())
    forwarding = LogForwardingConfig(core, append_target_to_name=False)
    config = LoggingConfig(LoggingConfig.default.filter, forwarding)
    return Runtime(telemetry=TelemetryConfig(logging=config))


def place_record(record: logging.LogRecord) -> bool:
    """Names the run whose code wrote a record. What a replay writes has been written before."""
    if activity.in_activity():
        record.request_id = activity.info().workflow_id
    elif workflow.in_workflow():
        record.request_id = workflow.info().workflow_id
        return not workflow.unsafe.is_replaying()
    return True
