"""The rules for making one call again."""

from collections.abc import Generator

from dagdefs import limits
from dagdefs.calls import UNUSABLE_SUCCESS, WORKER_LOST, Call, CallFailure, Delivery, Effect, Retry
from dagdefs.errors import FlowError
from dagdefs.nodes.contract import Reply, Sleep
from dagdefs.scope import Notes


class Attempts:
    def __init__(self, call: Call, notes: Notes | None = None) -> None:
        """`notes` are told for as long as the call may or may not have acted."""
        self.call = call
        self.first_failure: CallFailure | None = None
        self._notes = notes if call.effect is not Effect.READ else None
        self._had_doubt = bool(notes and notes.has_doubt)

    def make(self, retry: Retry) -> Generator[Call | Sleep, Reply, Reply]:
        reply = yield from self._outliving_workers()
        self.first_failure = reply.failure
        for retries in range(retry.attempts - 1):
            failure = reply.failure
            if failure is None or not failure.retryable or not self.may_follow(failure):
                break
            if (failure.retry_after_ms or 0) > limits.RETRY_WAIT_MS:
                break
            if wait := max(retry.backoff_ms << min(retries, 5), failure.retry_after_ms or 0):
                yield Sleep(wait)
            reply = yield from self._outliving_workers()
        return reply

    def may_follow(self, failure: CallFailure) -> bool:
        """Whether another call can be made without acting twice."""
        return self.call.effect is not Effect.UNSAFE or failure.delivery is Delivery.REFUSED

    def error(self, failure: CallFailure) -> FlowError:
        call = self.call
        if call.effect is Effect.UNSAFE and failure.delivery is Delivery.UNKNOWN:
            message = f"{call.adapter} may or may not have acted, so the call was not made again."
            return FlowError("outcome_unknown", f"{message} {failure.message}")
        return FlowError(failure.code, failure.message)

    def _outliving_workers(self) -> Generator[Call, Reply, Reply]:
        """One attempt, made again if its worker was lost."""
        for _ in range(1 + limits.LOST_WORKERS):
            reply = yield self.call
            self._note_doubt(failure := reply.failure)
            if failure is None or failure.code != WORKER_LOST.code or not self.may_follow(failure):
                break
        return reply

    def _note_doubt(self, failure: CallFailure | None) -> None:
        if self._notes is None:
            return
        if failure is None:
            self._notes.has_doubt = self._had_doubt
        elif failure.delivery is Delivery.UNKNOWN or failure.code in UNUSABLE_SUCCESS:
            self._notes.has_doubt = True
