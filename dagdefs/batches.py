"""Makes up the run that does a batch of jobs: an entry, and below it a node for each job.

Being a run, a batch has its own history, so no list is too long for one. It is scheduled, traced,
cancelled and resumed like any other.
"""

from collections.abc import Sequence

from dagdefs.definition import Definition, Mode
from dagdefs.jobs import Job
from dagdefs.nodes.contract import SubRun
from dagdefs.plan import Batching, Plan
from dagdefs.trace import Request

ENTRY = "[batch]"
JOB_TYPE = "flow.job"
UNDO = "undo"


def batch_of(
    jobs: Sequence[Job], parent: Plan, name: str, start: int, batching: Batching, is_sensitive: bool
) -> SubRun:
    """`start` is the position of its first job among all that go by `name`."""
    ids = tuple(job.id for job in jobs)
    callees = tuple({job.flow: None for job in jobs if job.flow})
    named = {job.call.adapter for job in jobs if job.call}
    reachable = (parent, *(it.plan for it in parent.subflows.values()))
    profiles = {name: it for plan in reachable for name, it in plan.adapters.items()}
    definition = Definition.model_validate(
        {
            "mode": Mode.STANDARD if batching.undoes else parent.definition.mode,
            "sensitive": ["request.body"] if is_sensitive else [],
            "nodes": [{"id": ENTRY, "type": "request"}]
            + [{"id": job_id, "type": JOB_TYPE} for job_id in ids],
            "connections": [{"from": ENTRY, "to": job_id} for job_id in ids],
        }
    )
    plan = Plan(
        schema_version=1,
        flow=f"{parent.flow}:{name}",
        definition=definition,
        layers=((ENTRY,), ids),
        adapters={name: it for name, it in profiles.items() if name in named},
        headers=(),
        waits=len(ids),
        callees=callees,
        subflows=parent.reached_through(callees),
        batch=batching,
    )
    body = {job.id: job.model_dump(mode="json", exclude_defaults=True) for job in jobs}
    return SubRun(f"{name}[{start}:]", plan, Request(body=body))
