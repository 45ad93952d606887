"""Takes signals into a run, as Temporal updates. One that is refused leaves no event behind."""

from temporalio import workflow
from temporalio.exceptions import ApplicationError

from dagdefs.errors import FlowError
from dagdefs.scheduler import Scheduler
from workflows.messages import SIGNAL_UPDATE, SignalMessage


class Mailbox:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self.has_news = False

    def open(self) -> None:
        workflow.set_update_handler(SIGNAL_UPDATE, self._take, validator=self._check)

    def _check(self, message: SignalMessage) -> None:
        try:
            self._scheduler.check_signal(message.signal)
        except FlowError as error:
            raise ApplicationError(error.message, type=error.code) from None

    def _take(self, message: SignalMessage) -> None:
        self._scheduler.signal(message.signal)
        self.has_news = True
