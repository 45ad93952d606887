"""Tells batches from flows by name: `order:ship` does items, and `order:ship:undo` compensates.

`dagdefs.batches` makes the names. No flow's own name, and no node's id, can have a colon.
"""

import sqlalchemy as sa
from sqlmodel import col

from api.archive.tables import RunRow
from dagdefs.batches import UNDO

_NAME = col(RunRow.flow)

IS_BATCH = _NAME.like("%:%")
IS_UNDOING = _NAME.like(f"%:%:{UNDO}")


def is_of_flow(flow: str) -> sa.ColumnElement[bool]:
    """A run of the flow, or of one of its batches."""
    return sa.or_(col(RunRow.flow) == flow, _NAME.startswith(f"{flow}:", autoescape=True))


def stored_flow(name: str) -> str:
    """A batch is in no store. This is the flow that it was made for."""
    return name.partition(":")[0]
