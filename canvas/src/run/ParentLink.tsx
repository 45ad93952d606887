import { CornerLeftUp } from "lucide-react";
import type { Trace } from "../api/types";
import { Link } from "../app/location";
import { kindOfRun, useRunAddress } from "./lineage";

const ROLES = {
  flow: "This is a sub-run, started by",
  batch: "This run is a batch of the items of",
  undoing: "This run undoes the work of",
};

export function ParentLink({ trace: { flow, parent } }: { trace: Trace }) {
  const addressOf = useRunAddress();
  if (!parent) return null;
  return (
    <div className="banner" data-tone="grey">
      <CornerLeftUp size={15} />
      <span>
        {ROLES[kindOfRun(flow)]} <code>{parent.node_id}</code> in{" "}
        <Link href={addressOf(parent.request_id, parent.node_id)}>its parent run</Link>.
      </span>
    </div>
  );
}
