from typing import Annotated

from fastapi import APIRouter, Path, Response

from api.access.roles import Permission, needs
from api.archive.batches import stored_flow
from api.errors import problems
from api.flows import store
from api.parameters import RequestIdInPath
from api.resumes import jobs
from api.resumes.schemas import BulkResume, Resume, Resumed, ResumeJob
from api.resumes.starting import resume
from api.services import Actor, Using

router = APIRouter(
    prefix="/v1",
    tags=["resumes"],
    dependencies=[needs(Permission.OPERATE)],
    responses=problems(404, 422, 503),
)

JobId = Annotated[str, Path(max_length=36, pattern=r"^[0-9a-f-]+$")]


@router.post(
    "/runs/{request_id}/resume",
    status_code=202,
    responses={200: {"model": Resumed, "description": "A dry run, or resumed before"}}
    | problems(409, 410),
)
async def resume_run(
    request_id: RequestIdInPath,
    response: Response,
    using: Using,
    actor: Actor,
    order: Resume | None = None,
) -> Resumed:
    """Start a run that reuses what this one finished. Asking again gives the same run."""
    order = order or Resume()
    resumed = await resume(using, request_id, order, actor)
    if order.dry_run or resumed.was_resumed_before:
        response.status_code = 200
    if not order.dry_run:
        response.headers["Location"] = f"/v1/runs/{resumed.request_id}"
    return resumed


@router.post("/resumes", status_code=202)
async def resume_runs(
    order: BulkResume, response: Response, using: Using, actor: Actor
) -> ResumeJob:
    """Resume every run that passes the filter now, in the background."""
    name = stored_flow(order.filter.flow)
    flow = await using.database.read(lambda session: store.summary(session, name))
    await using.runnables.get(flow.name, order.version or flow.version)
    await using.recent.flush()
    job = await using.database.write(lambda session: jobs.create(session, order, actor))
    response.headers["Location"] = f"/v1/resumes/{job.id}"
    return job


@router.get("/resumes/{job_id}")
async def get_resume_job(job_id: JobId, using: Using) -> ResumeJob:
    """How far a bulk resume has come. It is kept for 30 days."""
    return await using.database.read(lambda session: jobs.progress(session, job_id))


@router.post("/resumes/{job_id}/stop")
async def stop_resume_job(job_id: JobId, using: Using, actor: Actor) -> ResumeJob:
    """Resume no more. Runs that have started go on."""
    return await using.database.write(lambda session: jobs.stop(session, job_id, actor))
