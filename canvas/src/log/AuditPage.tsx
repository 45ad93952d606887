import { get } from "../api/client";
import type { AuditEvent } from "../api/types";
import { humanize, moment } from "../ui/format";
import type { Column } from "../ui/Table";
import { ABOUT, FLOW, REPLAY, REQUEST, STATUS } from "./columns";
import { type Filter, RUN_FILTERS } from "./filters";
import { LogPage } from "./LogPage";

const KINDS: AuditEvent["kind"][] = [
  "run",
  "run_lost",
  "publish",
  "rollback",
  "retire",
  "pause",
  "unpause",
  "cancel",
  "resume",
  "stop_resumes",
  "signal",
  "set_schedule",
  "delete_schedule",
  "pause_schedule",
  "unpause_schedule",
  "trigger_schedule",
  "callback",
  "retry_callbacks",
  "dismiss_callbacks",
  "export",
  "erase",
  "rotate_key",
  "create_api_key",
  "revoke_api_key",
];

const FILTERS: Filter[] = [
  {
    name: "kind",
    label: "Event",
    control: Object.fromEntries(KINDS.map((kind) => [kind, humanize(kind)])),
    isCommon: true,
  },
  ...RUN_FILTERS,
  { name: "actor", label: "By", control: "text" },
  { name: "request_id", label: "Request id", control: "text" },
];

const COLUMNS: Column<AuditEvent>[] = [
  { title: "Time", className: "muted", cell: (event) => moment(event.at) },
  { title: "Event", cell: (event) => humanize(event.kind) },
  FLOW,
  STATUS,
  ABOUT,
  { title: "By", className: "muted", cell: (event) => event.actor },
  REQUEST,
  REPLAY,
];

async function fetchPage(query: URLSearchParams) {
  const { events, next_cursor } = await get("/v1/audit/events", { query });
  return { rows: events, cursor: next_cursor };
}

export function AuditPage() {
  return (
    <LogPage
      page="audit"
      title="Audit log"
      noun="events"
      filters={FILTERS}
      columns={COLUMNS}
      keyOf={(event) => event.id}
      fetchPage={fetchPage}
    />
  );
}
