/** Resumes a group of failures. A dry run comes first, and again for each version that is picked. */

import { useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { get, send } from "../api/client";
import { versionsQuery } from "../api/queries";
import type { FailureGroup, ResumeJob } from "../api/types";
import { Link, to } from "../app/location";
import { Labelled } from "../forms/Labelled";
import { kindOfRun } from "../run/lineage";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { causeOf, counted, shortId } from "../ui/format";
import { Note } from "../ui/Note";
import { Sentence } from "../ui/Sentence";
import { type Status, StatusBadge } from "../ui/status";
import "./triage.css";

const REFUSALS_SHOWN = 20;

export function ResumeDialog({ group, onClose }: { group: FailureGroup; onClose(): void }) {
  const [version, setVersion] = useState(group.version);
  const isStored = kindOfRun(group.flow) === "flow";
  const versions = useQuery({ ...versionsQuery(group.flow), enabled: isStored }).data ?? [group];
  const check = useQuery({
    queryKey: ["resume-check", group, version],
    queryFn: () => begin(group, version, true),
    staleTime: Infinity,
    gcTime: 0,
  });
  const resume = useMutation({ mutationFn: () => begin(group, version, false) });
  const stop = useMutation({
    mutationFn: (job_id: string) => send("post", "/v1/resumes/{job_id}/stop", { path: { job_id } }),
  });
  const { data: job, error: lost } = useJob(resume.data ?? check.data);
  const error = check.error ?? resume.error ?? stop.error ?? lost;

  const isReady = !resume.isPending && job && !job.waiting && job.accepted > 0;
  const action =
    resume.data && job ? (
      <Button onClick={() => (job.waiting ? stop.mutate(job.id) : onClose())}>
        {job.waiting ? "Stop resuming" : "Done"}
      </Button>
    ) : (
      <Button type="submit" look="primary" disabled={!isReady}>
        Resume {counted(job?.accepted ?? 0, "run")}
      </Button>
    );
  const title = `Resume ${group.flow}: ${causeOf(group)}`;
  return (
    <Dialog title={title} actions={action} onSubmit={resume.mutate} onClose={onClose}>
      <Labelled label="Version" help="Finished nodes are reused, and do not act again.">
        {(control) => (
          <select
            {...control}
            value={version}
            disabled={resume.isPending || resume.isSuccess}
            onChange={({ target }) => setVersion(Number(target.value))}
          >
            {versions.map((it) => (
              <option key={it.version} value={it.version}>
                {`v${it.version}${it.version === group.version ? ", their own" : ""}`}
              </option>
            ))}
          </select>
        )}
      </Labelled>
      {job && <Progress job={job} />}
      {error && <Note tone="red">{error.message}</Note>}
    </Dialog>
  );
}

async function begin(group: FailureGroup, to: number, dry_run: boolean): Promise<ResumeJob> {
  const { flow, version, status, failed_node, error_code, first_at: since } = group;
  const filter = { flow, version, status, failed_node, error_code, since };
  return (await send("post", "/v1/resumes", { json: { filter, version: to, dry_run } })).data;
}

function useJob(begun: ResumeJob | undefined) {
  return useQuery({
    queryKey: ["resume-job", begun?.id],
    queryFn: () => get("/v1/resumes/{job_id}", { path: { job_id: begun?.id ?? "" } }),
    enabled: begun !== undefined,
    initialData: begun,
    refetchInterval: ({ state: { data } }) =>
      data?.waiting || data?.outcomes.running ? 500 : false,
  });
}

function Progress({ job }: { job: ResumeJob }) {
  const { total, accepted, refused, waiting } = job;
  return (
    <div className="stack resume-progress" role="status">
      <progress aria-label="Runs dealt with" max={total} value={total - waiting} />
      <p>
        {job.dry_run
          ? `Dry run: ${accepted} of ${total} can be resumed. Nothing has started.`
          : `${accepted} of ${total} resumed.${waiting ? " It goes on if you close this." : ""}`}
      </p>
      <div className="row">
        {Object.entries(job.outcomes).map(([status, count]) => (
          <StatusBadge key={status} status={status as Status} note={String(count)} />
        ))}
      </div>
      {refused > 0 && <h3 className="eyebrow">{counted(refused, "run")} left out</h3>}
      {job.refusals.slice(0, REFUSALS_SHOWN).map(({ request_id: id, detail }) => (
        <p key={id}>
          <Link className="mono" href={to.replay(id)}>
            {shortId(id)}
          </Link>{" "}
          <Sentence>{detail}</Sentence>
        </p>
      ))}
      {job.refusals.some(({ code }) => code === "needs_settling") && (
        <Note tone="blue">Settle a call with `tracewalk resume` and its run's request id.</Note>
      )}
    </div>
  );
}
