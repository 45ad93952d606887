/** What a node set off outside its own run: a sub-flow, items, an answer, and its undoing. */

import { useQuery } from "@tanstack/react-query";
import { ArrowRight, UserCheck } from "lucide-react";
import { hasStatus } from "../api/client";
import type { NodeTrace, Trace } from "../api/types";
import { Link } from "../app/location";
import { FOR_EACH } from "../flow/nodeTypes";
import { StatusBadge, UndoingBadge } from "../ui/status";
import { Items } from "./Items";
import { useRunAddress } from "./lineage";
import { runQuery } from "./useRun";

export function Offshoots({ trace, node }: { trace: Trace; node: NodeTrace }) {
  const { sub_runs: subRuns, answered_by: sender, compensation } = node;
  return (
    <>
      {sender && (
        <p className="row">
          <UserCheck size={15} className="muted" /> Answered by <code>{sender}</code>
        </p>
      )}
      {compensation && (
        <section className="value" aria-label="Compensation">
          <div className="row">
            <h3 className="eyebrow spacer">Compensation</h3>
            <UndoingBadge status={compensation.status} />
          </div>
          <RunLinks ids={compensation.sub_runs ?? []} isOpen={compensation.status === "running"} />
        </section>
      )}
      {subRuns?.length && node.type !== FOR_EACH ? (
        <section className="value" aria-label="Sub-run">
          <h3 className="eyebrow">Sub-run</h3>
          <RunLinks ids={subRuns} isOpen={node.status === "running"} />
        </section>
      ) : null}
      {node.items && <Items trace={trace} node={node} tally={node.items} />}
    </>
  );
}

function RunLinks({ ids, isOpen }: { ids: readonly string[]; isOpen: boolean }) {
  if (ids.length === 0) return null;
  return (
    <ol className="attempts">
      {ids.map((id) => (
        <li key={id} className="row">
          <RunLink id={id} isOpen={isOpen} />
        </li>
      ))}
    </ol>
  );
}

/** A run is named before it starts, and one that was stopped in between never does. */
function RunLink({ id, isOpen }: { id: string; isOpen: boolean }) {
  const addressOf = useRunAddress();
  const { data: run, error } = useQuery({
    ...runQuery(id, isOpen ? "open" : "ended"),
    refetchInterval: isOpen && 2000,
  });
  if (!run) {
    const absence = isOpen ? "Starting…" : "It never started, or is no longer kept.";
    return (
      <span className="muted">
        {hasStatus(error, 404) ? absence : (error?.message ?? "Loading…")}
      </span>
    );
  }
  return (
    <>
      <Link className="link" href={addressOf(id)}>
        {run.flow} <ArrowRight size={12} />
      </Link>
      <span className="spacer" />
      {run.resumed_by && (
        <Link className="link" href={addressOf(run.resumed_by)}>
          Resumed
        </Link>
      )}
      <StatusBadge status={run.status} />
    </>
  );
}
