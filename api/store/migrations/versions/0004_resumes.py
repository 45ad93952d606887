"""Resumes, and flows that are paused."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column(
        "flows", sa.Column("paused", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.create_table(
        "resumes",
        sa.Column("resumed_from", sa.String, primary_key=True),
        sa.Column("resumed_by", sa.String, nullable=False, index=True, unique=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("moves", sa.Boolean, nullable=False),
        sa.Column("has_started", sa.Boolean, nullable=False),
        sa.Column("settlements", sa.LargeBinary),
    )
    op.create_table(
        "resume_jobs",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("actor", sa.String, nullable=False),
        sa.Column("order", sa.String, nullable=False),
        sa.Column("created_at", _TIME, nullable=False),
        sa.Column("due_at", _TIME, index=True),
    )
    op.create_table(
        "resume_tasks",
        sa.Column("job_id", sa.String, sa.ForeignKey("resume_jobs.id"), primary_key=True),
        sa.Column("request_id", sa.String, primary_key=True),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("held_until", _TIME),
        sa.Column("code", sa.String),
        sa.Column("node_id", sa.String),
        sa.Column("detail", sa.String),
    )
    op.create_index("ix_resume_tasks_state", "resume_tasks", ["job_id", "state", "request_id"])
