import { get } from "../api/client";
import type { RunSummary } from "../api/types";
import { duration, moment } from "../ui/format";
import type { Column } from "../ui/Table";
import { ABOUT, FLOW, REPLAY, REQUEST, STATUS } from "./columns";
import { RUN_FILTERS } from "./filters";
import { LogPage } from "./LogPage";

const COLUMNS: Column<RunSummary>[] = [
  { title: "Started", className: "muted", cell: (run) => moment(run.started_at) },
  FLOW,
  STATUS,
  ABOUT,
  {
    title: "Took",
    className: "end",
    cell: (run) => (run.status === "running" ? "" : duration(run.total_ms)),
  },
  { title: "By", className: "muted", cell: (run) => run.caller },
  REQUEST,
  REPLAY,
];

async function fetchPage(query: URLSearchParams) {
  const { runs, next_cursor } = await get("/v1/runs", { query });
  return { rows: runs, cursor: next_cursor };
}

export function RunsPage() {
  return (
    <LogPage
      page="runs"
      title="Runs"
      noun="runs"
      filters={RUN_FILTERS}
      columns={COLUMNS}
      keyOf={(run) => run.request_id}
      fetchPage={fetchPage}
    />
  );
}
