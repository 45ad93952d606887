"""The node that does one job of a batch. No flow file can name it."""

from dagdefs.batches import JOB_TYPE
from dagdefs.errors import FlowError
from dagdefs.jobs import Job
from dagdefs.nodes.attempts import Attempts
from dagdefs.nodes.contract import Node, Result, Steps
from dagdefs.nodes.subflow import call_flow
from dagdefs.scope import Scope
from dagdefs.trace import Echo


class JobNode(Node):
    type_name = JOB_TYPE
    waits = "call"

    def run(self, scope: Scope) -> Steps:
        job = Job.model_validate(scope.request.body[self.id])
        if job.error:
            raise FlowError(*job.error)
        if job.flow:
            return (yield from call_flow(scope, self.id, job.flow, job.input))
        assert job.call
        attempts = Attempts(job.call.model_copy(update={"node_id": self.id}), scope.notes)
        reply = yield from attempts.make(job.retry)
        if reply.failure:
            raise attempts.error(reply.failure)
        return Result(reply.value, echo=Echo.REPLY)
