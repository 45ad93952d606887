"""What a Temporal Schedule starts. A run's input is its plan, which a schedule must not freeze."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy, SearchAttributeKey

FIRE_ACTIVITY = "fire"
ATTEMPT_TIMEOUT = timedelta(seconds=20)

_SCHEDULED_AT = SearchAttributeKey.for_datetime("TemporalScheduledStartTime")
# Retries are also how a firing waits for its turn, which adds nothing to the history.
_UNTIL_SETTLED = RetryPolicy(timedelta(seconds=0.5), 1.5, timedelta(seconds=10))


@workflow.defn(name="ScheduledStart", sandboxed=False)
class Launcher:
    @workflow.run
    async def run(self, schedule: str, stamp: str, triggered_at: str) -> None:
        """`stamp` names the state that Temporal has. `triggered_at` is empty unless by hand."""
        info = workflow.info()
        scheduled_at = info.typed_search_attributes.get(_SCHEDULED_AT, info.workflow_start_time)
        await workflow.execute_activity(
            FIRE_ACTIVITY,
            args=[schedule, stamp, triggered_at or scheduled_at.isoformat()],
            start_to_close_timeout=ATTEMPT_TIMEOUT,
            retry_policy=_UNTIL_SETTLED,
        )
