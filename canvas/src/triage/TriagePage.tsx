import { useQuery } from "@tanstack/react-query";
import { CircleCheck, History, StepForward } from "lucide-react";
import { useState } from "react";
import { get } from "../api/client";
import { flowsQuery } from "../api/queries";
import type { FailureGroup } from "../api/types";
import { Link, to } from "../app/location";
import { Undelivered } from "../callbacks/Undelivered";
import { PauseButton, PausedBadge } from "../flows/Pause";
import { Button } from "../ui/Button";
import { causeOf, moment } from "../ui/format";
import { PageHeader } from "../ui/PageHeader";
import { Segments } from "../ui/Segments";
import { Empty, Loaded } from "../ui/states";
import { StatusBadge } from "../ui/status";
import { type Column, Table } from "../ui/Table";
import { ResumeDialog } from "./ResumeDialog";
import { Stalls } from "./Stalls";

const WINDOWS = [
  [1, "Last hour"],
  [24, "24 hours"],
  [168, "7 days"],
] as const;

export function TriagePage() {
  const [hours, setHours] = useState<number>(24);
  const [resuming, setResuming] = useState<FailureGroup>();
  const failures = useQuery({
    queryKey: ["triage", "failures", hours],
    queryFn: () => {
      const since = new Date(Date.now() - hours * 3_600_000).toJSON();
      return get("/v1/triage/failures", { query: { since } });
    },
    refetchInterval: 5000,
  });
  const close = () => {
    setResuming(undefined);
    failures.refetch();
  };
  const actions: Column<FailureGroup> = {
    title: "Actions",
    isUntitled: true,
    cell: (group) => <Actions group={group} onResume={() => setResuming(group)} />,
  };
  return (
    <>
      <PageHeader title="Triage">
        <span className="spacer" />
        <Segments<number> label="Failures of" options={WINDOWS} value={hours} onChange={setHours} />
      </PageHeader>
      <div className="page-body stack">
        <h2 className="eyebrow">Failures left to resume</h2>
        <Loaded query={failures} what="the failures">
          {({ groups }) =>
            groups.length ? (
              <Table label="Failures" columns={[...COLUMNS, actions]} rows={groups} keyOf={keyOf} />
            ) : (
              <Empty icon={CircleCheck} title="No failure is left to resume" />
            )
          }
        </Loaded>
        <Undelivered />
        <Stalls />
      </div>
      {resuming && <ResumeDialog group={resuming} onClose={close} />}
    </>
  );
}

function keyOf(group: FailureGroup): string {
  return [group.flow, group.version, group.status, causeOf(group)].join(" ");
}

const COLUMNS: Column<FailureGroup>[] = [
  { title: "Runs", className: "end", cell: ({ count }) => <b>{count.toLocaleString()}</b> },
  { title: "Status", cell: ({ status }) => <StatusBadge status={status} /> },
  {
    title: "Flow",
    cell: ({ flow, version }) => (
      <div className="row">
        <Link className="name" href={to.page("runs", { flow })}>
          {flow}
        </Link>
        <span className="muted">v{version}</span>
        <PausedBadge name={flow} />
      </div>
    ),
  },
  {
    title: "Cause",
    className: "wide clipped",
    cell: (group) => <span title={causeOf(group)}>{causeOf(group)}</span>,
  },
  { title: "First", className: "muted", cell: ({ first_at }) => moment(first_at) },
  { title: "Last", className: "muted", cell: ({ last_at }) => moment(last_at) },
];

function Actions({ group, onResume }: { group: FailureGroup; onResume(): void }) {
  const flow = useQuery(flowsQuery).data?.find(({ name }) => name === group.flow);
  return (
    <div className="row">
      <Link className="button small" href={to.replay(group.example)}>
        <History /> Replay one
      </Link>
      {group.compensated < group.count && (
        <Button look="small primary" icon={StepForward} onClick={onResume}>
          Resume…
        </Button>
      )}
      {group.compensated > 0 && (
        <span className="muted">{group.compensated.toLocaleString()} undone</span>
      )}
      {flow && <PauseButton flow={flow} />}
    </div>
  );
}
