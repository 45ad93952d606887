import { useQuery } from "@tanstack/react-query";
import { Radio } from "lucide-react";
import { get } from "../api/client";
import type { Queue, StuckRun } from "../api/types";
import { Link, to } from "../app/location";
import { Badge } from "../ui/Badge";
import { counted, moment } from "../ui/format";
import { Note } from "../ui/Note";
import { Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";

const CAUSES: Record<StuckRun["cause"], string> = {
  workflow_task_failing: "Its workflow task keeps failing",
  workflow_task_not_taken: "No worker takes its workflow task",
  activity_not_taken: "No worker takes its call",
};

const STUCK: Column<StuckRun>[] = [
  { title: "Since", className: "muted", cell: ({ since }) => moment(since) },
  { title: "Flow", cell: ({ flow, version }) => `${flow} v${version}` },
  {
    title: "Cause",
    className: "wide clipped",
    cell: ({ cause, node_id }) => [CAUSES[cause], node_id].filter(Boolean).join(", in the node "),
  },
  { title: "Task queue", cell: ({ task_queue }) => <code>{task_queue}</code> },
  {
    title: "Watch",
    isUntitled: true,
    cell: ({ request_id }) => (
      <Link className="button small" href={to.live(request_id)}>
        <Radio /> Watch live
      </Link>
    ),
  },
];

const QUEUES: Column<Queue>[] = [
  { title: "Task queue", cell: ({ name }) => <code>{name}</code> },
  {
    title: "For",
    className: "wide clipped",
    cell: ({ adapters }) => adapters.join(", ") || "Flows",
  },
  {
    title: "Workers",
    className: "end",
    cell: ({ workers }) => (
      <Badge tone={workers ? "green" : "red"}>
        {workers ? counted(workers, "worker") : "No worker"}
      </Badge>
    ),
  },
];

export function Stalls() {
  const stalls = useQuery({
    queryKey: ["triage", "stalls"],
    queryFn: () => get("/v1/triage/stalls"),
    refetchInterval: 30_000, // It costs Temporal a request for each open run.
  });
  return (
    <Loaded query={stalls} what="the stuck runs">
      {({ stuck, queues, examined, open_runs }) => (
        <>
          <h2 className="eyebrow">Stuck runs</h2>
          {stuck.length ? (
            <Table label="Stuck runs" columns={STUCK} rows={stuck} keyOf={(it) => it.request_id} />
          ) : (
            <p className="muted">No run is stuck.</p>
          )}
          {examined < open_runs && (
            <Note tone="blue">{`Only ${examined} of ${open_runs} open runs were examined.`}</Note>
          )}
          <h2 className="eyebrow">Task queues</h2>
          <Table label="Task queues" columns={QUEUES} rows={queues} keyOf={({ name }) => name} />
        </>
      )}
    </Loaded>
  );
}
