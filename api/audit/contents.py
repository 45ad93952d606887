"""Checks what a sealed record points to: its plan, its erasable parts and its decisions."""

import sqlite3
from collections.abc import Iterator

from api.audit.canonical import canonical, digest
from api.audit.lines import Record
from api.audit.parts import Part
from dagdefs.definition import Definition
from dagdefs.erasure import TraceValues, Written, with_values
from dagdefs.review import Contradiction, Finding, predicates_in, review
from dagdefs.trace import Trace


class Unverified(Exception):
    """Its message names the record at fault."""


def name_of(record: Record) -> str:
    kind, request_id = record.event.get("kind"), record.event.get("request_id")
    return f"Record {record.position} ({f'{kind} {request_id}' if request_id else kind})"


class Contents:
    def __init__(self) -> None:
        self._predicates: dict[str, dict[str, Written]] = {}
        # An erasure comes long after its run. A temporary file holds any number of them.
        self._gaps = sqlite3.connect("")
        self._gaps.execute("CREATE TABLE gaps (request_id TEXT, fault TEXT)")
        self._gaps.execute("CREATE TABLE erased (request_id TEXT PRIMARY KEY)")

    def close(self) -> None:
        self._gaps.close()

    def check(self, record: Record) -> list[Finding]:
        event = record.event
        if event["kind"] == "erase":
            self._gaps.execute("INSERT OR IGNORE INTO erased VALUES (?)", [event["request_id"]])
        self._check_plan(record)
        self._check_parts(record)
        try:
            return list(self._review(record))
        except Contradiction as error:
            raise Unverified(f"{name_of(record)} contradicts itself: {error}.") from None

    def check_erasures(self) -> None:
        query = "SELECT fault FROM gaps WHERE request_id NOT IN erased ORDER BY rowid"
        if gap := self._gaps.execute(query).fetchone():
            raise Unverified(gap[0])

    def _check_plan(self, record: Record) -> None:
        sealed = record.event.get("plan_hash")
        if record.plan is not None:
            if digest(canonical(record.plan)) != sealed:
                raise Unverified(f"{name_of(record)} has a definition that was changed.")
            definition = Definition.model_validate(record.plan["definition"])
            self._predicates[sealed] = predicates_in(definition)
        if sealed and sealed not in self._predicates:
            raise Unverified(f"{name_of(record)} lacks the definition that ran.")

    def _check_parts(self, record: Record) -> None:
        sealed = record.event.get("part_hashes", {})
        for name, part in record.parts.items():
            if digest(canonical(part.data), bytes.fromhex(part.salt)) != sealed.get(name):
                raise Unverified(f"{name_of(record)} has data that was changed, in `{name}`.")
        if gone := [part for part in Part if part in sealed and part not in record.parts]:
            fault = (
                f"{name_of(record)} lacks its `{gone[0]}`, and no erase event accounts for that."
            )
            self._gaps.execute(
                "INSERT INTO gaps VALUES (?, ?)", [record.event["request_id"], fault]
            )

    def _review(self, record: Record) -> Iterator[Finding]:
        if predicates := self._predicates.get(record.event.get("plan_hash", "")):
            trace = Trace.model_validate(record.event["composite_trace"])
            if values := record.parts.get(Part.VALUES):
                trace = with_values(trace, TraceValues.model_validate(values.data))
            yield from review(trace, predicates)
