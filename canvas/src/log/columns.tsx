/** The columns that runs and audit events share. */

import { CornerLeftUp, History, Radio } from "lucide-react";
import type { AuditEvent, RunSummary } from "../api/types";
import { Link, to } from "../app/location";
import { TEXT } from "../forms/typing";
import type { Json } from "../json/value";
import { storedFlow } from "../run/lineage";
import { causeOf, humanize, shortId } from "../ui/format";
import { StatusBadge } from "../ui/status";
import type { Column } from "../ui/Table";

type Shared = Column<RunSummary | AuditEvent>;

export const FLOW: Column<Pick<AuditEvent, "flow" | "version">> = {
  title: "Flow",
  cell: ({ flow, version }) =>
    flow && (
      <>
        <Link className="name" href={to.editor(storedFlow(flow))}>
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
    const detail = "detail" in row && row.detail ? Object.entries(row.detail) : [];
    const facts = detail.map(([name, value]) => `${humanize(name)}: ${TEXT.show(value as Json)}`);
    const links = [
      "resumed_from" in row && "Resumes an earlier run",
      "resumed_by" in row && "Resumed",
    ];
    const text = [row.business_key, causeOf(row), ...links, ...facts].filter(Boolean).join(" · ");
    const parent = "parent_id" in row && row.parent_id;
    if (!text && !parent) return <span className="muted">–</span>;
    return (
      <span title={text}>
        {parent && (
          <Link className="link" href={to.replay(parent)}>
            <CornerLeftUp size={12} /> Parent run
          </Link>
        )}
        {parent && text && " · "}
        {text}
      </span>
    );
  },
};

export const REQUEST: Shared = {
  title: "Request",
  className: "muted",
  cell: ({ request_id: id }) => id && <code title={id}>{shortId(id)}</code>,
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
