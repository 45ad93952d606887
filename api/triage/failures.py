"""Runs that ended early, and that nobody has resumed."""

from collections.abc import Collection

import sqlalchemy as sa
from sqlmodel import Session, col, func

from api.archive.batches import IS_UNDOING
from api.archive.tables import RunRow
from api.resumes.links import is_resumed
from api.triage.schemas import FailureFilters, FailureGroup
from dagdefs.resuming import RESUMABLE
from dagdefs.trace import RunStatus

_GROUPS = 200
_GROUPED_BY = ("flow", "version", "status", "failed_node", "error_code")
# A run that the API saw end has no time of closing until its history is read.
_ENDED_AT = func.coalesce(col(RunRow.closed_at), col(RunRow.started_at))


def unresumed(
    filters: FailureFilters, usual: Collection[RunStatus]
) -> list[sa.ColumnElement[bool]]:
    """Conditions on a `RunRow`. `usual` are the statuses to take if the filters name none."""
    given = filters.model_dump(exclude={"since", "until", "status"}, exclude_none=True)
    statuses = [filters.status] if filters.status else [status.value for status in usual]
    return [
        col(RunRow.status).in_(statuses),
        *(getattr(RunRow, name) == value for name, value in given.items()),
        *([filters.since <= _ENDED_AT] if filters.since else []),
        *([filters.until > _ENDED_AT] if filters.until else []),
        ~col(RunRow.is_erased),
        ~is_resumed(),
        # A sub-run is resumed with its parent. Nothing waits for a compensation that has failed.
        col(RunRow.parent_id).is_(None) | IS_UNDOING,
    ]


def group_failures(session: Session, filters: FailureFilters) -> list[FailureGroup]:
    keys = [getattr(RunRow, name) for name in _GROUPED_BY]
    count, last_at = func.count().label("count"), func.max(_ENDED_AT).label("last_at")
    first_at, example = func.min(_ENDED_AT), func.max(RunRow.request_id)
    query = (
        sa.select(*keys, count, first_at.label("first_at"), last_at, example.label("example"))
        .add_columns(func.count().filter(col(RunRow.is_compensated)).label("compensated"))
        .where(*unresumed(filters, RESUMABLE))
        .group_by(*keys)
        .order_by(count.desc(), last_at.desc())
        .limit(_GROUPS)
    )
    return [FailureGroup(**row) for row in session.connection().execute(query).mappings()]
