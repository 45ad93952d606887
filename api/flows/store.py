"""Publishes and finds flows. Each function is one transaction's work."""

from collections.abc import Container
from datetime import UTC, datetime
from typing import Any

from sqlmodel import Session, and_, col, select

from api.audit.events import Kind, Subject, record_event
from api.errors import ApiError, not_found
from api.flows.schemas import FlowSummary, VersionSummary
from api.flows.tables import FlowRow, VersionRow
from api.store.database import insert
from dagdefs.linking import link
from dagdefs.plan import Pinned, Plan
from dagdefs.values import Json

_SUMMARY: list[Any] = [
    col(VersionRow.flow).label("name"),
    VersionRow.version,
    VersionRow.digest,
    VersionRow.description,
    VersionRow.published_at,
    VersionRow.published_by,
]
_STATE: list[Any] = [FlowRow.latest_version, FlowRow.retired, FlowRow.paused]
_CURRENT = select(*_SUMMARY, *_STATE).join(
    FlowRow, and_(FlowRow.name == VersionRow.flow, FlowRow.version == VersionRow.version)
)


def publish(
    session: Session, plan: Plan, source: bytes, actor: str, expected: Container[int] | None
) -> tuple[FlowSummary, bool]:
    """Also gives whether a version was added. The current one must be among `expected`, if given;
    0 stands for a flow that does not exist.
    """
    now = datetime.now(UTC)
    blank = FlowRow(name=plan.flow, version=0, latest_version=0, retired=True, changed_at=now)
    session.exec(insert(session, FlowRow).values(blank.model_dump()).on_conflict_do_nothing())
    flow = _locked(session, plan.flow)
    if not flow.retired and (current := summary(session, flow.name)).digest == plan.digest:
        return current, False
    if expected is not None and flow.version not in expected:
        message = f"`{flow.name}` is now at version {flow.version}. Merge that, and publish again."
        absent = f"No flow is named `{flow.name}`. Publish it without `If-Match`."
        raise ApiError(412, "version_conflict", message if flow.version else absent)
    with_callees(session, plan)
    flow.version = flow.latest_version = flow.latest_version + 1
    flow.retired, flow.changed_at = False, now
    session.add(_version_row(plan, flow, source, actor))
    return _changed(session, flow.name, Kind.PUBLISH, actor), True


def _version_row(plan: Plan, flow: FlowRow, source: bytes, actor: str) -> VersionRow:
    description = plan.definition.description
    return VersionRow(
        flow=flow.name,
        version=flow.version,
        digest=plan.digest,
        description=description and description.replace("\0", ""),  # PostgreSQL cannot hold one.
        published_at=flow.changed_at,
        published_by=actor,
        source=source,
        plan=plan.packed,
    )


def roll_back(session: Session, name: str, version: int | None, actor: str) -> FlowSummary:
    flow = _locked(session, name)
    version = version or flow.version - 1
    if version == 0:
        raise ApiError(409, "no_earlier_version", f"`{name}` is at its first version.")
    if version > flow.latest_version:
        raise _no_version(name, version)
    with_callees(session, _plan(session, name, version))
    before = flow.version
    flow.version, flow.retired, flow.changed_at = version, False, datetime.now(UTC)
    return _changed(session, name, Kind.ROLLBACK, actor, from_version=before)


def retire(session: Session, name: str, actor: str) -> FlowSummary:
    flow = _locked(session, name)
    if flow.retired:
        return summary(session, name)
    flow.retired, flow.changed_at = True, datetime.now(UTC)
    return _changed(session, name, Kind.RETIRE, actor)


def set_paused(
    session: Session, name: str, paused: bool, actor: str, reason: str | None = None
) -> FlowSummary:
    """It lasts through publishes, so that a mended version can be tried on resumed runs first."""
    flow = _locked(session, name)
    if flow.paused == paused:
        return summary(session, name)
    flow.paused, flow.changed_at = paused, datetime.now(UTC)
    return _changed(session, name, Kind.PAUSE if paused else Kind.UNPAUSE, actor, reason=reason)


def _changed(session: Session, name: str, how: Kind, actor: str, **detail: Json) -> FlowSummary:
    flow = summary(session, name)
    record_event(session, how, actor, Subject(name, flow.version, digest=flow.digest), **detail)
    return flow


def summary(session: Session, name: str) -> FlowSummary:
    row = session.exec(_CURRENT.where(FlowRow.name == name)).first()
    if row is None:
        raise _no_flow(name)
    return FlowSummary(**row._mapping)


def summaries(session: Session, with_retired: bool) -> list[FlowSummary]:
    query = _CURRENT if with_retired else _CURRENT.where(col(FlowRow.retired).is_(False))
    return [FlowSummary(**row._mapping) for row in session.exec(query.order_by(FlowRow.name))]


def versions(session: Session, name: str) -> list[VersionSummary]:
    query = (
        select(*_SUMMARY).where(VersionRow.flow == name).order_by(col(VersionRow.version).desc())
    )
    if found := [VersionSummary(**row._mapping) for row in session.exec(query)]:
        return found
    raise _no_flow(name)


def version_row(session: Session, name: str, version: int) -> VersionRow:
    if row := session.get(VersionRow, (name, version)):
        return row
    raise _no_version(name, version)


def version_to_start(session: Session, name: str) -> int:
    flow = session.get(FlowRow, name)
    if flow is None:
        raise _no_flow(name)
    if flow.retired:
        raise not_found(f"The flow `{name}` has been retired.")
    if flow.paused:
        message = f"An operator has paused `{name}`. No run was started: send it again later."
        raise ApiError(409, "flow_paused", message)
    return flow.version


def version_to_call(session: Session, name: str) -> int | None:
    """A pause holds back the flows that call it, too."""
    flow = session.get(FlowRow, name)
    return version_to_start(session, name) if flow and not flow.retired else None


def with_callees(session: Session, plan: Plan) -> Plan:
    """Raises InvalidDefinition if a flow that it calls is missing, or leads back to it."""

    def find(name: str) -> Pinned | None:
        flow = session.get(FlowRow, name)
        if flow is None or flow.retired:
            return None
        return Pinned(version=flow.version, plan=_plan(session, name, flow.version))

    return link(plan, find)


def _plan(session: Session, name: str, version: int) -> Plan:
    return Plan.model_validate_json(version_row(session, name, version).plan)


def _locked(session: Session, name: str) -> FlowRow:
    if flow := session.get(FlowRow, name, with_for_update=True):
        return flow
    raise _no_flow(name)


def _no_flow(name: str) -> ApiError:
    return not_found(f"No flow is named `{name}`.")


def _no_version(name: str, version: int) -> ApiError:
    return not_found(f"The flow `{name}` has no version {version}.")
