from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from sqlmodel import Session, col, func, select, update

from api.access.roles import Calling, Permission, needs
from api.audit.events import Kind, Subject, record_event
from api.callbacks.schemas import (
    CallbackChoice,
    CallbackCount,
    CallbackDelivery,
    CallbackFilters,
    CallbackList,
)
from api.callbacks.tables import CallbackRow, CallbackState
from api.errors import problems
from api.runs.reading import OWN_OR_ANY_RUN
from api.services import Actor, Using

router = APIRouter(prefix="/v1/callbacks", tags=["callbacks"], responses=problems(422, 503))


@router.get("", dependencies=[OWN_OR_ANY_RUN])
async def list_callbacks(
    filters: Annotated[CallbackFilters, Query()], using: Using, who: Calling
) -> CallbackList:
    """Those that are owed, given up on or lately delivered. A runner sees those of its own runs."""
    equalities = filters.model_dump(mode="json", exclude={"limit"}, exclude_none=True)
    equalities |= {} if who.may(Permission.READ_RUNS) else {"caller": who.actor}
    return await using.database.read(lambda session: _list(session, equalities, filters.limit))


@router.post("/retry", dependencies=[needs(Permission.OPERATE)])
async def retry_callbacks(choice: CallbackChoice, using: Using, actor: Actor) -> CallbackCount:
    """Try those that were given up on again, now and for as long as at first."""
    anew = {"state": CallbackState.PENDING.value, "due_at": datetime.now(UTC), "tried_since": None}
    kind = Kind.RETRY_CALLBACKS
    return await using.database.write(lambda it: _change(it, choice, anew, kind, actor))


@router.post("/dismiss", dependencies=[needs(Permission.OPERATE)])
async def dismiss_callbacks(choice: CallbackChoice, using: Using, actor: Actor) -> CallbackCount:
    """Accept that those which were given up on will never be delivered."""
    done, kind = {"state": CallbackState.DISMISSED.value}, Kind.DISMISS_CALLBACKS
    return await using.database.write(lambda it: _change(it, choice, done, kind, actor))


def _list(session: Session, equalities: dict[str, Any], limit: int) -> CallbackList:
    query = select(CallbackRow).filter_by(**equalities)
    rows = session.exec(query.order_by(col(CallbackRow.created_at).desc()).limit(limit))
    return CallbackList(
        callbacks=[CallbackDelivery.model_validate(it.model_dump(), extra="ignore") for it in rows],
        total=session.exec(select(func.count()).select_from(query.subquery())).one(),
    )


def _change(
    session: Session, choice: CallbackChoice, values: dict[str, Any], how: Kind, actor: str
) -> CallbackCount:
    chosen = choice.model_dump(exclude_none=True) | {"state": CallbackState.GIVEN_UP.value}
    if count := session.exec(update(CallbackRow).filter_by(**chosen).values(values)).rowcount:
        about = Subject(choice.flow, request_id=choice.request_id)
        record_event(session, how, actor, about, adapter=choice.adapter, count=count)
    return CallbackCount(count=count)
