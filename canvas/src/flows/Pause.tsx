import { useQuery } from "@tanstack/react-query";
import { Pause, Play } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import { flowsQuery, refreshFlows } from "../api/queries";
import type { FlowSummary } from "../api/types";
import { Badge } from "../ui/Badge";
import { Confirm } from "../ui/Confirm";
import { IconButton } from "../ui/IconButton";

export function PausedBadge({ name }: { name: string }) {
  if (!useQuery(flowsQuery).data?.some((flow) => flow.name === name && flow.paused)) return null;
  return <Badge tone="amber">Paused</Badge>;
}

export function PauseButton({ flow: { name, paused, retired } }: { flow: FlowSummary }) {
  const [isAsking, setAsking] = useState(false);
  const path = `/v1/flows/{name}/${paused ? "unpause" : "pause"}` as const;
  const verb = paused ? "Unpause" : "Pause";
  return (
    <>
      <IconButton
        icon={paused ? Play : Pause}
        label={`${verb} ${name}`}
        disabled={retired}
        onClick={() => setAsking(true)}
      />
      {isAsking && (
        <Confirm
          title={`${verb} ${name}?`}
          verb={verb}
          look={paused ? "primary" : "danger"}
          act={() => send("post", path, { path: { name } }).then(refreshFlows)}
          onClose={() => setAsking(false)}
        >
          {paused
            ? "New starts will be accepted again."
            : "New starts will be refused. Runs in flight and resumes go on."}
        </Confirm>
      )}
    </>
  );
}
