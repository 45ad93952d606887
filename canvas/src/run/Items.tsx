import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";
import { get } from "../api/client";
import type { Item, NodeStatus, NodeTrace, Tally, Trace } from "../api/types";
import { Link } from "../app/location";
import { tallyOf } from "../graph/Footnotes";
import { writeJson } from "../json/text";
import type { Json } from "../json/value";
import { duration } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Loaded } from "../ui/states";
import { STATUSES, StatusBadge } from "../ui/status";
import { type Column, Table } from "../ui/Table";
import { hasOutput } from "./criticalPath";
import { useRunAddress } from "./lineage";
import { statusOf } from "./overlay";
import { useRunResult } from "./useRun";

const PAGE = 10;
const SHOWN_CHARS = 300;
const FILTERS: NodeStatus[] = ["ok", "error", "running", "pending", "skipped", "cancelled"];

interface Props {
  trace: Trace;
  node: NodeTrace;
  tally: Tally;
}

export function Items({ trace, node, tally }: Props) {
  const [status, setStatus] = useState<NodeStatus>();
  /** Where each page began, up to the one on show. */
  const [starts, setStarts] = useState([0]);
  const query = { start: starts.at(-1), limit: PAGE, status };
  const path = { request_id: trace.request_id, node_id: node.node_id };
  const page = useQuery({
    queryKey: ["runs", path, "items", node.status, query],
    queryFn: () => get("/v1/runs/{request_id}/nodes/{node_id}/items", { path, query }),
    refetchInterval: node.status === "running" && 2000,
    placeholderData: keepPreviousData,
  });
  const next = page.isPlaceholderData ? undefined : page.data?.next_start;
  const columns = useColumns(Boolean(useRunResult(trace).data?.erased));
  return (
    <section className="value items">
      <div className="row">
        <h3 className="eyebrow">Items</h3>
        <span className="muted spacer clipped">{tallyOf(tally)}</span>
        <select
          aria-label="Status of the items"
          value={status ?? ""}
          onChange={({ target }) => {
            setStatus(FILTERS.find((it) => it === target.value));
            setStarts([0]);
          }}
        >
          <option value="">Any status</option>
          {FILTERS.map((it) => (
            <option key={it} value={it}>
              {STATUSES[it].word}
            </option>
          ))}
        </select>
        <IconButton
          icon={ChevronLeft}
          label="Earlier items"
          disabled={starts.length === 1}
          onClick={() => setStarts(starts.slice(0, -1))}
        />
        <IconButton
          icon={ChevronRight}
          label="Later items"
          disabled={!next}
          onClick={() => next && setStarts([...starts, next])}
        />
      </div>
      <Loaded query={page} what="the items">
        {({ items }) =>
          items.length ? (
            <Table label="Items" columns={columns} rows={items} keyOf={({ index }) => index} />
          ) : (
            <p className="help">{status ? "No item has that status." : "No item has begun."}</p>
          )
        }
      </Loaded>
    </section>
  );
}

function useColumns(isErased: boolean): Column<Item>[] {
  const addressOf = useRunAddress();
  return [
    {
      title: "Item",
      cell: ({ index, batch, node }) => (
        <Link aria-label={`Item ${index}`} href={addressOf(batch, node.node_id)}>
          {index}
        </Link>
      ),
    },
    { title: "Status", cell: ({ node }) => <StatusBadge status={statusOf(node)} /> },
    {
      title: "Result",
      className: "wide clipped mono",
      cell: ({ node, output }) => {
        const failure = [node.reason, node.message].filter(Boolean).join(": ");
        const text = hasOutput(node) && !isErased ? writeJson((output ?? null) as Json) : failure;
        return <span title={text.slice(0, SHOWN_CHARS)}>{text.slice(0, SHOWN_CHARS)}</span>;
      },
    },
    {
      title: "Took",
      className: "end muted",
      cell: ({ node: { duration_ms: ms } }) => typeof ms === "number" && duration(ms),
    },
  ];
}
