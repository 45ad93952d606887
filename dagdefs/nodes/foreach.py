"""Goes through a list, a batch of items at a time."""

from collections.abc import Iterable, Mapping
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from dagdefs import limits
from dagdefs.batches import batch_of
from dagdefs.errors import FlowError
from dagdefs.jobs import Job, item_id
from dagdefs.model import NOT_BOOLEAN
from dagdefs.nodes.calls import AdapterCall
from dagdefs.nodes.contract import OUT, Adapters, Handover, Node, PortType, Result, Steps, SubRun
from dagdefs.nodes.subflow import Callee, quotable
from dagdefs.plan import Batching, Plan
from dagdefs.scope import Scope
from dagdefs.taint import sensitive_paths
from dagdefs.templates import Template
from dagdefs.trace import Failure, Tally
from dagdefs.values import Json, type_name

_LOCALS = ("item", "index")
# Rendering a batch is one stretch of workflow code, and all of it is one payload.
_BATCH_STEPS = 4 * limits.EXPRESSION_STEPS


class ForEach(Node):
    """Makes a call or runs a flow for each item of a list, and gives the results in its order."""

    type_name = "flow.foreach"
    category = "call"
    ports: ClassVar[Mapping[str, PortType]] = {OUT: PortType.ARRAY}
    waits = "call"
    bindings: ClassVar[Mapping[str, tuple[str, ...]]] = {"call": _LOCALS, "input": _LOCALS}

    items: Template = Template("{{ input }}")
    """The list."""
    call: AdapterCall | None = None
    """Its templates can read `item` and `index`. Leave it out to give a `flow`."""
    flow: Callee | None = None
    """Its version is the one that is current when this run starts."""
    input: Template = Template("{{ item }}")
    """The body of the flow's request. It can read `item` and `index`."""
    concurrency: Annotated[int, Field(ge=1, le=limits.BATCH_ITEMS), NOT_BOOLEAN] = 10
    """How many items are in progress at once."""
    tolerate: Annotated[int, Field(ge=0, le=limits.ITEMS), NOT_BOOLEAN] = 0
    """How many items may fail. The result of one that does is `{error: {code, message}}`."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if bool(self.call) == bool(self.flow):
            raise ValueError("should have either `call` or `flow`")
        if self.call and "input" in self.model_fields_set:
            raise ValueError("has `input`, which is for a `flow`: put a call's data in its `args`")
        if self.items.value_type() not in (None, "array"):
            raise ValueError("should have a list as its `items`, or one template that gives a list")
        return self

    def adapters(self) -> Iterable[str]:
        return self.call.named_adapters() if self.call else ()

    def faults(self, adapters: Adapters) -> Iterable[tuple[str, str]]:
        return self.call.retry_faults(self.id, adapters) if self.call else ()

    def callees(self) -> Iterable[str]:
        return (self.flow,) if self.flow else ()

    def has_sub_runs(self) -> bool:
        return True

    def undo_concurrency(self) -> int:
        """A flow's debts have an order among themselves."""
        return self.concurrency if self.call else 1

    def run(self, scope: Scope) -> Steps:
        items = self._list(scope)
        results: list[Json] = []
        scope.notes.tally = tally = Tally(total=len(items))
        while len(results) < len(items):
            batch = self._batch(scope, items, len(results), self.tolerate - tally.failed)
            handover = (yield batch).handover
            assert handover
            self._note_debts(scope, items, len(results), batch, handover)
            ok, failed = tally.ok + len(handover.results), tally.failed + len(handover.failures)
            scope.notes.tally = tally = Tally(total=len(items), ok=ok, failed=failed)
            if error := handover.ending.error:
                raise self._error(error, tally, batch.plan)
            results += [_result(job_id, handover, batch.plan) for job_id in batch.request.body]
        return Result(results)

    def _list(self, scope: Scope) -> list[Json]:
        items = self.items.render(scope)
        if not isinstance(items, list):
            message = f"`{self.id}` goes through an array, but its `items` are {type_name(items)}."
            raise FlowError("type_mismatch", message)
        if len(items) > limits.ITEMS:
            raise FlowError("too_large", f"The list is over the limit of {limits.ITEMS} items.")
        return items

    def _batch(self, scope: Scope, items: list[Json], start: int, tolerate: int) -> SubRun:
        assert scope.plan
        jobs, steps = [], 0
        for index in range(start, min(start + limits.BATCH_ITEMS, len(items))):
            jobs.append(self._job(own := scope.binding(item=items[index], index=index), index))
            if (steps := steps + own.steps) > _BATCH_STEPS:
                message = f"A batch's templates are over the limit of {_BATCH_STEPS} steps."
                raise FlowError("template_error", message)
        batching = Batching(concurrency=self.concurrency, tolerate=min(tolerate, len(jobs)))
        is_sensitive = any(it[:2] == ("nodes", self.id) for it in sensitive_paths(scope.plan))
        return batch_of(jobs, scope.plan, self.id, start, batching, is_sensitive)

    def _job(self, scope: Scope, index: int) -> Job:
        job_id = item_id(self.id, index)
        try:
            if self.call is None:
                return Job(id=job_id, flow=self.flow, input=self.input.render(scope))
            call = self.call.render(scope, job_id, 0, self.call.timeout_ms)
            return Job(id=job_id, call=call, retry=self.call.retry)
        except FlowError as error:
            return Job(id=job_id, error=(error.code, error.message))

    def _note_debts(
        self, scope: Scope, items: list[Json], start: int, batch: SubRun, handover: Handover
    ) -> None:
        if self.call is None or self.call.compensate:
            scope.notes.adopt(handover.debts)
        if self.call is None or self.call.compensate is None:
            return
        for index, job_id in enumerate(batch.request.body, start):
            if job_id in handover.results:
                own = scope.binding(item=items[index], index=index)
                self.call.note_debt(own, job_id, handover.results[job_id])
        # A call can succeed, and its result be more than its batch has room for.
        scope.notes.has_doubt |= any(it.code == "too_large" for it in handover.failures.values())

    def _error(self, error: Failure, tally: Tally, batch: Plan) -> FlowError:
        if error.node_id is None:
            return FlowError(error.code, f"A batch of its items ended with {error.code}.")
        count = f"{tally.failed} of {tally.total} items failed, and {self.tolerate} may."
        first = f"`{error.node_id}` ended with {error.code}. {quotable(error, batch)}"
        return FlowError(error.code, f"{count} {first}".strip())


def _result(job_id: str, handover: Handover, batch: Plan) -> Json:
    if (failure := handover.failures.get(job_id)) is None:
        return handover.results[job_id]
    return {"error": {"code": failure.code, "message": quotable(failure, batch)}}
