import { useState } from "react";
import { useMay } from "../access/identity";
import { get } from "../api/client";
import { queryClient } from "../api/queries";
import type { Approval } from "../api/types";
import { Link, to } from "../app/location";
import { FLOW } from "../log/columns";
import type { Filter } from "../log/filters";
import { LogPage } from "../log/LogPage";
import { duration, moment } from "../ui/format";
import { Note } from "../ui/Note";
import type { Column } from "../ui/Table";
import { AnswerDialog } from "./AnswerDialog";
import type { Answering } from "./answers";
import { FOR_APPROVERS, Verdicts } from "./Verdicts";

const PAGE = "approvals";
const FILTERS: Filter[] = [{ name: "flow", label: "Flow", control: "flow", isCommon: true }];

const COLUMNS: Column<Approval>[] = [
  {
    title: "Question",
    className: "wide",
    cell: ({ request_id, node_id, name, message, business_key }) => (
      <>
        <Link className="name awaited" href={to.live(request_id, node_id)}>
          {message ?? name}
        </Link>
        <p className="muted clipped">
          {[message && name, business_key].filter(Boolean).join(" · ")}
        </p>
      </>
    ),
  },
  FLOW,
  { title: "Asked", className: "muted", cell: ({ since }) => moment(since) },
  {
    title: "Timeout",
    className: "muted",
    cell: ({ expires_at: end }) => (
      <span title={moment(end)}>{duration(Math.max(0, Date.parse(end) - Date.now()))} left</span>
    ),
  },
];

async function fetchPage(asked: URLSearchParams) {
  const query = { flow: asked.get("flow") ?? undefined, before: asked.get("cursor") ?? undefined };
  const { approvals, next_before } = await get("/v1/approvals", { query });
  return { rows: approvals, cursor: next_before };
}

export function ApprovalsPage() {
  const [answering, setAnswering] = useState<Answering>();
  const close = () => {
    setAnswering(undefined);
    queryClient.invalidateQueries({ queryKey: ["log", PAGE] });
  };
  const verdicts: Column<Approval> = {
    title: "Answer",
    isUntitled: true,
    cell: (wait) => <Verdicts onChoose={(verdict) => setAnswering({ wait, verdict })} />,
  };
  return (
    <LogPage
      page={PAGE}
      title="Approvals"
      noun="approvals"
      whenEmpty="Nothing is waiting for approval"
      filters={FILTERS}
      columns={[...COLUMNS, verdicts]}
      keyOf={({ request_id, node_id }) => `${request_id} ${node_id}`}
      fetchPage={fetchPage}
    >
      {!useMay("approve") && <Note tone="blue">{FOR_APPROVERS}</Note>}
      {answering && <AnswerDialog {...answering} onClose={close} />}
    </LogPage>
  );
}
