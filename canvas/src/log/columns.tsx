/** The columns that runs and audit events share. */

import { History, Radio } from "lucide-react";
import type { AuditEvent, RunSummary } from "../api/types";
import { Link, to } from "../app/location";
import { TEXT } from "../forms/typing";
import type { Json } from "../json/value";
import { humanize } from "../ui/format";
import { StatusBadge } from "../ui/status";
import type { Column } from "../ui/Table";

type Shared = Column<RunSummary | AuditEvent>;

export const FLOW: Shared = {
  title: "Flow",
  cell: ({ flow, version }) =>
    flow && (
      <>
        <Link className="name" href={to.editor(flow)}>
          {flow}
        </Link>{" "}
        {version && <span className="muted">v{version}</span>}
      </>
    ),
};

export const STATUS: Shared = {
  title: "Status",
  cell: ({ status }) => status && <StatusBadge status={status} />,
};

export const ABOUT: Shared = {
  title: "Details",
  className: "wide clipped",
  cell: (row) => {
    const { business_key, error_code, failed_node } = row;
    const detail = "detail" in row && row.detail ? Object.entries(row.detail) : [];
    const facts = detail.map(([name, value]) => `${humanize(name)}: ${TEXT.show(value as Json)}`);
    const failure = [error_code, failed_node].filter(Boolean).join(" at ");
    const links = [
      "resumed_from" in row && "Resumes an earlier run",
      "resumed_by" in row && "Resumed",
    ];
    const text = [business_key, failure, ...links, ...facts].filter(Boolean).join(" · ");
    return text ? <span title={text}>{text}</span> : <span className="muted">–</span>;
  },
};

export const REQUEST: Shared = {
  title: "Request",
  className: "muted",
  // Ids begin with the time, so it is their ends that tell them apart.
  cell: ({ request_id: id }) => id && <code title={id}>…{id.slice(-8)}</code>,
};

export const REPLAY: Shared = {
  title: "Replay",
  isUntitled: true,
  className: "end",
  cell: ({ request_id: id, status }) => {
    if (!id) return null;
    return status === "running" ? (
      <Link className="button small" href={to.live(id)}>
        <Radio /> Watch live
      </Link>
    ) : (
      <Link className="button small" href={to.replay(id)}>
        <History /> Replay on Canvas
      </Link>
    );
  },
};
