"""Counts the callbacks that are outstanding, and forgets those that are long done with."""

from datetime import UTC, datetime, timedelta

from sqlmodel import Session, col, delete, func, select

from api.callbacks.tables import CallbackRow, CallbackState
from api.services import Services

KEPT = timedelta(days=30)
_OUTSTANDING = (CallbackState.PENDING.value, CallbackState.GIVEN_UP.value)
_FORGOTTEN_AT_ONCE = 5_000


async def tend_callbacks(using: Services) -> None:
    counts = await using.database.read(_outstanding)
    using.metrics.callbacks_pending.set(counts.get(CallbackState.PENDING, 0))
    using.metrics.callbacks_given_up.set(counts.get(CallbackState.GIVEN_UP, 0))
    if old := await using.database.read(_old):
        forgetting = delete(CallbackRow).where(col(CallbackRow.id).in_(old))
        await using.database.write(lambda session: session.exec(forgetting))


def _outstanding(session: Session) -> dict[str, int]:
    state = col(CallbackRow.state)
    query = select(state, func.count()).where(state.in_(_OUTSTANDING)).group_by(state)
    return dict(session.exec(query).all())


def _old(session: Session) -> list[str]:
    query = select(CallbackRow.id).where(
        CallbackRow.created_at < datetime.now(UTC) - KEPT,
        col(CallbackRow.state).not_in(_OUTSTANDING),
    )
    return list(session.exec(query.limit(_FORGOTTEN_AT_ONCE)))
