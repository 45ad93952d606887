import { useMutation, useQuery } from "@tanstack/react-query";
import { StepForward } from "lucide-react";
import { useState } from "react";
import { useMay } from "../access/identity";
import { hasStatus, send } from "../api/client";
import type { Trace } from "../api/types";
import { Link, navigate, to } from "../app/location";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { counted } from "../ui/format";
import { Note } from "../ui/Note";
import { canResume } from "./lineage";

/** A replay only reads, so there it leads to the live view. */
export function ResumeButton({ trace, isReplay }: { trace: Trace; isReplay: boolean }) {
  const [isOpen, setOpen] = useState(false);
  if (!useMay("operate") || !canResume(trace)) return null;
  return isReplay ? (
    <Link className="button" href={to.live(trace.request_id)}>
      <StepForward /> Open to resume
    </Link>
  ) : (
    <>
      <Button look="primary" icon={StepForward} onClick={() => setOpen(true)}>
        Resume…
      </Button>
      {isOpen && <Confirmation trace={trace} onClose={() => setOpen(false)} />}
    </>
  );
}

function Confirmation({ trace, onClose }: { trace: Trace; onClose(): void }) {
  const check = useQuery({
    queryKey: ["resume-check", trace.request_id],
    queryFn: () => resume(trace, true),
    gcTime: 0,
  });
  const start = useMutation({
    mutationFn: () => resume(trace, false),
    onSuccess: ({ request_id }) => navigate(to.live(request_id)),
  });
  const error = check.error ?? start.error;
  const action = (
    <Button type="submit" look="primary" disabled={!check.isSuccess || start.isPending}>
      Resume
    </Button>
  );
  return (
    <Dialog
      title={`Resume ${trace.flow}`}
      actions={action}
      onSubmit={start.mutate}
      onClose={onClose}
    >
      {check.isPending && <p className="muted">Checking…</p>}
      {check.data && (
        <p>
          {check.data.reused
            ? `A new run reuses ${counted(check.data.reused.length, "finished node")}, and makes real calls for the rest.`
            : "It has been resumed already. This opens that run."}
        </p>
      )}
      {error && <Note tone="red">{error.message}</Note>}
      {hasStatus(error, 409) && error.details.code === "needs_settling" && (
        <Note tone="blue">{`Settle it with \`tracewalk resume ${trace.request_id}\`.`}</Note>
      )}
    </Dialog>
  );
}

async function resume({ request_id }: Trace, dry_run: boolean) {
  const { data } = await send("post", "/v1/runs/{request_id}/resume", {
    path: { request_id },
    json: { dry_run },
  });
  return data;
}
