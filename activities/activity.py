"""The `activity` kind. It is only config, since the workflow schedules such calls itself."""

from typing import NoReturn

from pydantic import Field, field_validator

from activities.adapter import Adapter, AdapterConfig, Milliseconds
from activities.secret import misconfigured
from dagdefs.calls import AdapterProfile, Call
from dagdefs.kinds.activity import ActivityArgs


class ActivityConfig(AdapterConfig):
    task_queue: str = Field(min_length=1, max_length=255)
    wait_ms: Milliseconds = 60_000
    """How long a call may wait for a worker on that queue."""

    @field_validator("task_queue")
    @classmethod
    def _has_no_variable(cls, task_queue: str) -> str:
        if "${" in task_queue:
            raise ValueError("cannot hold a variable, since a run's history names the queue")
        return task_queue

    @field_validator("concurrency", "rate_per_second", "circuit_breaker", mode="before")
    @classmethod
    def _is_not_ours_to_limit(cls, _: object) -> NoReturn:
        raise ValueError("does not apply to an activity: set limits on the worker that runs it")

    def profile(self) -> AdapterProfile:
        return AdapterProfile(kind=self.kind, task_queue=self.task_queue, wait_ms=self.wait_ms)


class ActivityAdapter(Adapter):
    Args = ActivityArgs
    Config = ActivityConfig

    async def call(self, call: Call) -> NoReturn:
        raise misconfigured(
            f"`{call.adapter}` became an activity after this run was planned with another kind."
        )
