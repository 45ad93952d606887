import { useQuery } from "@tanstack/react-query";
import { Archive, Plus, SearchX, Workflow } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import { flowsQuery, refreshFlows } from "../api/queries";
import type { FlowSummary } from "../api/types";
import { Link, to } from "../app/location";
import { listDrafts } from "../editor/drafts";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { Confirm } from "../ui/Confirm";
import { moment } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { PageHeader } from "../ui/PageHeader";
import { Empty, Loaded } from "../ui/states";
import { type Column, Table } from "../ui/Table";
import { NewFlowDialog } from "./NewFlowDialog";
import { PauseButton, PausedBadge } from "./Pause";
import "./flows.css";

interface Row {
  name: string;
  hasDraft: boolean;
  published?: FlowSummary;
}

export function FlowsPage() {
  const flows = useQuery(flowsQuery);
  const [search, setSearch] = useState("");
  const [isCreating, setCreating] = useState(false);
  const create = (
    <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
      New flow
    </Button>
  );
  const matches = ({ name, published }: Row) =>
    `${name} ${published?.description ?? ""}`.toLowerCase().includes(search.toLowerCase());

  return (
    <>
      <PageHeader title="Flows">
        <span className="spacer" />
        <input
          className="flow-search"
          type="search"
          aria-label="Search flows"
          placeholder="Search flows"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        {create}
      </PageHeader>
      <Loaded query={flows} what="the flows">
        {(published) => {
          const rows = rowsOf(published);
          if (rows.length === 0) {
            return (
              <Empty icon={Workflow} title="There are no flows yet">
                <p>Draw one with New flow. A YAML file can be imported there too.</p>
              </Empty>
            );
          }
          if (!rows.some(matches)) return <Empty icon={SearchX} title="No flow matches" />;
          return (
            <div className="page-body">
              <Table
                label="Flows"
                columns={COLUMNS}
                rows={rows.filter(matches)}
                keyOf={({ name }) => name}
              />
            </div>
          );
        }}
      </Loaded>
      {isCreating && (
        <NewFlowDialog
          taken={rowsOf(flows.data ?? []).map(({ name }) => name)}
          onClose={() => setCreating(false)}
        />
      )}
    </>
  );
}

/** A flow that was never published is listed too, or its draft could not be found again. */
function rowsOf(flows: readonly FlowSummary[]): Row[] {
  const drafted = new Set(listDrafts(localStorage).map(({ flow }) => flow));
  const published = new Map(flows.map((flow) => [flow.name, flow]));
  const names = [...new Set([...published.keys(), ...drafted])].sort();
  return names.map((name) => ({
    name,
    hasDraft: drafted.has(name),
    published: published.get(name),
  }));
}

const COLUMNS: Column<Row>[] = [
  { title: "Flow", className: "wide", cell: (row) => <Name {...row} /> },
  { title: "Version", cell: ({ published }) => (published ? `v${published.version}` : "–") },
  {
    title: "Published",
    className: "muted",
    cell: ({ published }) => (published ? moment(published.published_at) : "Never"),
  },
  { title: "By", className: "muted", cell: ({ published }) => published?.published_by },
  {
    title: "Actions",
    isUntitled: true,
    cell: ({ published }) => published && <Actions flow={published} />,
  },
];

function Name({ name, hasDraft, published }: Row) {
  return (
    <div className="flow-name">
      <span className="node-icon" data-tone={published?.retired ? "grey" : "accent"}>
        <Workflow />
      </span>
      <div className="clipped">
        <div className="row">
          <Link className="name clipped" href={to.editor(name)}>
            {name}
          </Link>
          {hasDraft && <Badge tone="amber">Draft</Badge>}
          <PausedBadge name={name} />
          {published?.retired && <Badge tone="grey">Retired</Badge>}
        </div>
        <p className="muted clipped">{published?.description}</p>
      </div>
    </div>
  );
}

function Actions({ flow }: { flow: FlowSummary }) {
  const { name, retired } = flow;
  const [isAsking, setAsking] = useState(false);
  return (
    <div className="row">
      <Link
        className="button small"
        href={to.page("runs", { flow: name })}
        aria-label={`Runs of ${name}`}
      >
        Runs
      </Link>
      <PauseButton flow={flow} />
      <IconButton
        icon={Archive}
        label={`Retire ${name}`}
        disabled={retired}
        onClick={() => setAsking(true)}
      />
      {isAsking && (
        <Confirm
          title={`Retire ${name}?`}
          verb="Retire"
          look="danger"
          act={() => send("delete", "/v1/flows/{name}", { path: { name } }).then(refreshFlows)}
          onClose={() => setAsking(false)}
        >
          New runs will be refused. Its versions and past runs stay, and publishing brings it back.
        </Confirm>
      )}
    </div>
  );
}
