import { useMemo, useState } from "react";
import type { NodeDetail } from "../api/types";
import type { Definition } from "../flow/definition";
import type { Marks } from "../graph/marks";
import { Attempts, Values } from "../run/NodeReport";
import { overlayOf } from "../run/overlay";
import { Value } from "../run/RunReport";
import { duration } from "../ui/format";
import { Note } from "../ui/Note";
import { STATUSES, StatusBadge } from "../ui/status";
import { DraftGraph } from "./DraftGraph";
import type { MockRun } from "./types";
import "../run/run.css";

const UNMARKED: Marks = { nodes: new Map(), edges: [] };

export function MockRunView({ definition, run }: { definition: Definition; run?: MockRun }) {
  const [selected, onSelect] = useState<string>();
  const marks = useMemo(() => {
    if (!run) return UNMARKED;
    const nodes = new Map(run.trace.nodes.map((node) => [node.node_id, node]));
    return overlayOf(definition, run.trace, nodes);
  }, [definition, run]);
  const detail = run?.nodes.find(({ node }) => node.node_id === selected);
  return (
    <>
      <DraftGraph {...{ definition, marks, selected, onSelect }} />
      <section className="trial-details stack" aria-label="Details">
        {detail ? (
          <NodeFacts {...detail} />
        ) : run ? (
          <RunFacts {...run} />
        ) : (
          <p className="help">No run started.</p>
        )}
      </section>
    </>
  );
}

function RunFacts({ trace: { status, total_ms: ms, error }, answer }: MockRun) {
  return (
    <>
      {status === "running" ? (
        <Note tone="amber">The run could not go on.</Note>
      ) : (
        <span className="row" role="status" aria-label="Run status">
          <StatusBadge status={status} />
          <span className="muted">{duration(ms)} of virtual time</span>
        </span>
      )}
      {error && <Note tone="red">{`\`${error.code}\` ${error.message}`}</Note>}
      {answer && (
        <Value title={`Response · ${answer.status}`} label="Response" value={answer.body} />
      )}
      <p className="help">Select a node to see its input, its output, and why it ran or did not.</p>
    </>
  );
}

function NodeFacts(detail: NodeDetail) {
  const { node, why } = detail;
  return (
    <>
      <h3 className="mono clipped">{node.node_id}</h3>
      <p className="why" data-tone={STATUSES[node.status].tone}>
        {why}
      </p>
      {node.attempts?.length ? <Attempts attempts={node.attempts} /> : null}
      <Values {...detail} />
    </>
  );
}
