import { useMutation } from "@tanstack/react-query";
import { Ban, ExternalLink, History, Pencil, Play, Radio } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import type { Trace } from "../api/types";
import { Link, to } from "../app/location";
import type { Definition } from "../flow/definition";
import { SaveCase } from "../trials/SaveCase";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { duration } from "../ui/format";
import { PageHeader } from "../ui/PageHeader";
import { StatusBadge, UndoingBadge } from "../ui/status";
import { toast, toastError } from "../ui/toasts";
import { canResume, kindOfRun, storedFlow } from "./lineage";
import { ResumeButton } from "./ResumeButton";
import { StartDialog } from "./StartDialog";
import { useRunResult } from "./useRun";

/** A replay only reads. The live view can also cancel its run, and start another. */
export type Mode = "live" | "replay";

export function RunHeader({
  trace,
  definition,
  mode,
}: {
  trace: Trace;
  definition: Definition;
  mode: Mode;
}) {
  const temporalUrl = useRunResult(trace).data?.temporal_url;
  const isRunning = trace.status === "running";
  const isStored = kindOfRun(trace.flow) === "flow";
  return (
    <PageHeader title={trace.flow} parent={{ title: "Runs", href: to.page("runs") }}>
      <Badge tone="grey">v{trace.version}</Badge>
      {mode === "replay" && (
        <Badge tone="accent">
          <History size={12} /> Replay · read-only
        </Badge>
      )}
      {isRunning && (
        <Badge tone="accent">
          <Radio size={12} /> Live
        </Badge>
      )}
      <span className="row" role="status" aria-label="Run status">
        <StatusBadge
          status={trace.status}
          note={isRunning ? undefined : duration(trace.total_ms)}
        />
        {trace.compensation && <UndoingBadge status={trace.compensation} />}
      </span>
      <span className="spacer" />
      {temporalUrl && (
        <a className="button quiet" href={temporalUrl} target="_blank" rel="noreferrer">
          <ExternalLink /> Open in Temporal
        </a>
      )}
      {!isRunning && isStored && <SaveCase trace={trace} />}
      <Link className="button" href={to.editor(storedFlow(trace.flow))}>
        <Pencil /> Edit flow
      </Link>
      <ResumeButton trace={trace} isReplay={mode === "replay"} />
      {mode === "live" && isRunning && <Cancel trace={trace} />}
      {mode === "live" && !isRunning && isStored && (
        <RunAgain trace={trace} definition={definition} />
      )}
    </PageHeader>
  );
}

function Cancel({ trace: { request_id } }: { trace: Trace }) {
  const cancel = useMutation({
    mutationFn: () => send("post", "/v1/runs/{request_id}/cancel", { path: { request_id } }),
    onSuccess: () => toast("Cancelling. A write that has begun will finish first."),
    onError: toastError,
  });
  return (
    <Button
      look="danger"
      icon={Ban}
      disabled={cancel.isPending || cancel.isSuccess}
      onClick={() => cancel.mutate()}
    >
      Cancel run
    </Button>
  );
}

function RunAgain({ trace, definition }: { trace: Trace; definition: Definition }) {
  const [isOpen, setOpen] = useState(false);
  // A new run repeats the writes that a resume would reuse.
  const look = canResume(trace) || trace.resumed_by ? "" : "primary";
  return (
    <>
      <Button look={look} icon={Play} onClick={() => setOpen(true)}>
        Run again
      </Button>
      {isOpen && (
        <StartDialog
          flow={trace.flow}
          version={trace.version}
          definition={definition}
          onClose={() => setOpen(false)}
        />
      )}
    </>
  );
}
