"""Schedules with their firings, and the outbox of completion callbacks."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "schedules",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("flow", sa.String, sa.ForeignKey("flows.name"), nullable=False),
        sa.Column("cron", sa.String, nullable=False),
        sa.Column("time_zone", sa.String, nullable=False),
        sa.Column("overlap", sa.String, nullable=False),
        sa.Column("catch_up_ms", sa.Integer, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.Column("paused", sa.Boolean, nullable=False),
        sa.Column("changed_at", _TIME, nullable=False),
        sa.Column("changed_by", sa.String),
        sa.Column("is_applied", sa.Boolean, nullable=False),
        sa.Column("turn", sa.String),
        sa.Column("turn_at", _TIME),
        sa.Column("watched_until", _TIME),
    )
    op.create_table(
        "schedule_firings",
        sa.Column("schedule", sa.String, sa.ForeignKey("schedules.name"), primary_key=True),
        sa.Column("due_at", _TIME, primary_key=True),
        sa.Column("request_id", sa.String, nullable=False),
        sa.Column("triggered_by", sa.String),
        sa.Column("outcome", sa.String, nullable=False),
        sa.Column("code", sa.String),
        sa.Column("detail", sa.String),
    )
    op.create_table(
        "callbacks",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("request_id", sa.String, nullable=False, index=True),
        sa.Column("caller", sa.String),
        sa.Column("flow", sa.String, nullable=False),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("adapter", sa.String, nullable=False),
        sa.Column("path", sa.String, nullable=False),
        sa.Column("created_at", _TIME, nullable=False, index=True),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("due_at", _TIME),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("tried_since", _TIME),
        sa.Column("last_attempt_at", _TIME),
        sa.Column("code", sa.String),
        sa.Column("detail", sa.String),
    )
    op.create_index("ix_callbacks_state", "callbacks", ["state", "adapter", "due_at"])
