import { useMutation, useQuery } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import { flowsQuery, refreshFlows } from "../api/queries";
import type { FlowSummary } from "../api/types";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { Note } from "../ui/Note";

export function PausedBadge({ name }: { name: string }) {
  if (!useQuery(flowsQuery).data?.some((flow) => flow.name === name && flow.paused)) return null;
  return (
    <span className="badge" data-tone="amber">
      Paused
    </span>
  );
}

export function PauseButton({ flow: { name, paused, retired } }: { flow: FlowSummary }) {
  const [isAsking, setAsking] = useState(false);
  const change = useMutation({
    mutationFn: () =>
      send("post", paused ? "/v1/flows/{name}/unpause" : "/v1/flows/{name}/pause", {
        path: { name },
      }),
    onSuccess: () => refreshFlows().then(() => setAsking(false)),
  });
  const verb = paused ? "Unpause" : "Pause";
  const confirm = (
    <Button type="submit" look={paused ? "primary" : "danger"} disabled={change.isPending}>
      {verb}
    </Button>
  );
  return (
    <>
      <IconButton
        icon={paused ? Play : Pause}
        label={`${verb} ${name}`}
        disabled={retired}
        onClick={() => setAsking(true)}
      />
      {isAsking && (
        <Dialog
          title={`${verb} ${name}?`}
          actions={confirm}
          onSubmit={change.mutate}
          onClose={() => setAsking(false)}
        >
          <p>
            {paused
              ? "New starts will be accepted again."
              : "New starts will be refused. Runs in flight and resumes go on."}
          </p>
          {change.error && <Note tone="red">{change.error.message}</Note>}
        </Dialog>
      )}
    </>
  );
}
