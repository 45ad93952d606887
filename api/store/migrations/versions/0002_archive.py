"""The archive, the run list and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "plans",
        sa.Column("hash", sa.String, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    _create_log()
    _create_runs()
    _create_archiver_state()
    op.create_index("ix_idempotency_keys_request_id", "idempotency_keys", ["request_id"])
    op.execute(
        "INSERT INTO audit_events (kind, at, actor, flow, version, digest, size)"
        " SELECT 'publish', published_at, published_by, flow, version, digest, 0"
        " FROM flow_versions ORDER BY published_at"
    )


def _create_log() -> None:
    op.create_table(
        "audit_events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("at", _TIME, nullable=False),
        sa.Column("actor", sa.String),
        sa.Column("request_id", sa.String, index=True),
        sa.Column("execution_id", sa.String, index=True, unique=True),
        sa.Column("flow", sa.String),
        sa.Column("version", sa.Integer),
        sa.Column("digest", sa.String),
        sa.Column("status", sa.String),
        sa.Column("failed_node", sa.String),
        sa.Column("error_code", sa.String),
        sa.Column("plan_hash", sa.String, sa.ForeignKey("plans.hash")),
        sa.Column("detail", sa.String),
        sa.Column("part_hashes", sa.String),
        sa.Column("composite_trace", sa.String),
        sa.Column("business_key", sa.String),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("position", sa.BigInteger, index=True, unique=True),
        sa.Column("hashes", sa.LargeBinary),
    )
    _index_for_search("audit_events", "at")
    op.create_index("ix_audit_events_kind", "audit_events", ["kind", "at"])
    op.create_index("ix_audit_events_actor", "audit_events", ["actor", "at"])
    op.create_table(
        "audit_checkpoints",
        sa.Column("size", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("signed", sa.String, nullable=False),
    )


def _create_runs() -> None:
    op.create_table(
        "runs",
        sa.Column("request_id", sa.String, primary_key=True),
        sa.Column("execution_id", sa.String, index=True),
        sa.Column("caller", sa.String),
        sa.Column("parent_id", sa.String),
        sa.Column("flow", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("status", sa.String, nullable=False),
        sa.Column("started_at", _TIME, nullable=False),
        sa.Column("closed_at", _TIME),
        sa.Column("total_ms", sa.BigInteger, nullable=False),
        sa.Column("business_key", sa.String),
        sa.Column("failed_node", sa.String),
        sa.Column("error_code", sa.String),
        sa.Column("is_compensated", sa.Boolean, nullable=False),
        sa.Column("is_erased", sa.Boolean, nullable=False),
    )
    _index_for_search("runs", "started_at")
    op.create_table(
        "run_branches",
        sa.Column("execution_id", sa.String, primary_key=True),
        sa.Column("branch", sa.String, primary_key=True),
        sa.Column("started_at", _TIME, nullable=False),
        sa.Column("closed_at", _TIME, nullable=False),
    )
    for time in ("started_at", "closed_at"):
        op.create_index(f"ix_run_branches_{time}", "run_branches", ["branch", time])
    op.create_table(
        "run_parts",
        sa.Column("event_id", sa.BigInteger, sa.ForeignKey("audit_events.id"), primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("salt", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )


def _create_archiver_state() -> None:
    op.create_table(
        "archive_watermarks",
        sa.Column("sweep", sa.String, primary_key=True),
        sa.Column("swept_until", _TIME, nullable=False),
    )
    op.create_table(
        "archive_backlog",
        sa.Column("execution_id", sa.String, primary_key=True),
        sa.Column("request_id", sa.String, nullable=False),
        sa.Column("task_queue", sa.String, nullable=False),
        sa.Column("since", _TIME, nullable=False),
        sa.Column("retry_at", _TIME, nullable=False),
        sa.Column("error", sa.String, nullable=False),
    )


def _index_for_search(table: str, time: str) -> None:
    op.create_index(f"ix_{table}_{time}", table, [time])
    for names in (("flow",), ("version", "flow"), ("status",), ("flow", "status")):
        op.create_index(f"ix_{table}_{'_'.join(names)}", table, [*names, time])
    for name in ("failed_node", "error_code", "business_key"):
        is_set = sa.text(f"{name} IS NOT NULL")
        op.create_index(
            f"ix_{table}_{name}", table, [name, time], postgresql_where=is_set, sqlite_where=is_set
        )
