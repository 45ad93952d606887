"""Lets an adapter say when its call leaves, so that an earlier timeout is known to be harmless.

An adapter that says nothing is taken to have sent its call at once.
"""

import asyncio
from contextvars import ContextVar
from dataclasses import dataclass

from dagdefs.calls import Delivery


@dataclass(slots=True)
class Progress:
    delivery: Delivery = Delivery.REFUSED
    """What is known of the call if it is cut short now."""
    abandoned: bool = False


PROGRESS: ContextVar[Progress] = ContextVar("progress")


def not_sent_yet() -> None:
    """From here until `sending`, the backend cannot act on the call."""
    if progress := PROGRESS.get(None):
        progress.delivery = Delivery.REFUSED


def sending() -> None:
    """From here on, the backend may act on the call."""
    if progress := PROGRESS.get(None):
        if progress.abandoned:  # A library swallowed the cancellation, and the report has gone.
            raise asyncio.CancelledError
        progress.delivery = Delivery.UNKNOWN
