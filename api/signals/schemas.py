from datetime import datetime

from dagdefs.model import Model, Omittable
from dagdefs.values import Json


class Signalled(Model):
    request_id: str
    name: str


class Approval(Model):
    request_id: str
    flow: str
    version: int
    business_key: Omittable[str] = None
    node_id: str
    name: str
    """Of the signal to send."""
    message: Omittable[str] = None
    payload_schema: Omittable[dict[str, Json]] = None
    since: datetime
    expires_at: datetime


class ApprovalList(Model):
    approvals: list[Approval]
    next_before: datetime | None
    """The `before` of the next page. Null on the last."""
