"""Who did what."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from sqlmodel import Session

import api.archive.tables  # noqa: F401 (an event cannot be written until `plans` is known)
from api.audit.canonical import canonical
from api.audit.tables import EventRow
from dagdefs.values import Json


class Kind(StrEnum):
    RUN = "run"
    RUN_LOST = "run_lost"
    PUBLISH = "publish"
    ROLLBACK = "rollback"
    RETIRE = "retire"
    PAUSE = "pause"
    UNPAUSE = "unpause"
    CANCEL = "cancel"
    RESUME = "resume"
    STOP_RESUMES = "stop_resumes"
    SIGNAL = "signal"
    SET_SCHEDULE = "set_schedule"
    DELETE_SCHEDULE = "delete_schedule"
    PAUSE_SCHEDULE = "pause_schedule"
    UNPAUSE_SCHEDULE = "unpause_schedule"
    TRIGGER_SCHEDULE = "trigger_schedule"
    CALLBACK = "callback"
    RETRY_CALLBACKS = "retry_callbacks"
    DISMISS_CALLBACKS = "dismiss_callbacks"
    EXPORT = "export"
    ERASE = "erase"
    ROTATE_KEY = "rotate_key"
    CREATE_API_KEY = "create_api_key"
    REVOKE_API_KEY = "revoke_api_key"


class Subject(NamedTuple):
    """The flow version or the run that an event is about."""

    flow: str | None = None
    version: int | None = None
    request_id: str | None = None
    digest: str | None = None


def record_event(
    session: Session, kind: Kind, actor: str | None, about: Subject | None = None, **detail: Json
) -> None:
    """In the transaction of the change itself. `detail` is sealed, and can never be erased."""
    given = {name: value for name, value in detail.items() if value is not None}
    row = EventRow(
        kind=kind,
        at=datetime.now(UTC),
        actor=actor,
        detail=canonical(given).decode() if given else None,
        **(about or Subject())._asdict(),
    )
    session.add(row)
