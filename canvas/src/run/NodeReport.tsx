import { ArrowRight, X } from "lucide-react";
import type { Attempt, NodeDetail, NodeTrace, Trace } from "../api/types";
import { type Definition, titleOf } from "../flow/definition";
import { JOB, type NodeTypes } from "../flow/nodeTypes";
import { typeTitle } from "../flow/summary";
import { NodeIcon } from "../graph/NodeIcon";
import { duration } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Sentence } from "../ui/Sentence";
import { Loaded } from "../ui/states";
import { STATUSES, StatusBadge } from "../ui/status";
import { hasOutput } from "./criticalPath";
import { Offshoots } from "./Offshoots";
import { statusOf } from "./overlay";
import { Erased, Value } from "./RunReport";
import { useNodeDetail, useRunResult } from "./useRun";

interface Props {
  trace: Trace;
  definition: Definition;
  types: NodeTypes;
  node: NodeTrace;
  onSelect(id: string): void;
  onClose(): void;
}

/** All that became of one node, wherever the playback stands. */
export function NodeReport({ trace, definition, types, node, onSelect, onClose }: Props) {
  const detail = useNodeDetail(trace, node);
  const { node_id: id, type, caused_by: cause } = node;
  const written = definition.nodes.find((it) => it.id === id) ?? { id, type };
  const status = statusOf(node);
  const isErased = useRunResult(trace).data?.erased;
  return (
    <>
      <header className="panel-header">
        <NodeIcon type={type} category={types.of(written)?.category} />
        <div className="spacer clipped">
          <h2 className="clipped">{titleOf(written)}</h2>
          <p className="muted clipped">
            {[typeTitle(type), written.label && id, node.adapter].filter(Boolean).join(" · ")}
          </p>
        </div>
        <StatusBadge status={status} />
        <IconButton icon={X} label="Back to the run" onClick={onClose} />
      </header>
      <Loaded query={detail} what="the node">
        {(loaded) => (
          <div className="panel-section stack">
            <div className="why" data-tone={STATUSES[status].tone}>
              <p>{node.status === "error" ? <Sentence>{loaded.why}</Sentence> : loaded.why}</p>
              {cause && cause !== id && (
                <button type="button" className="link" onClick={() => onSelect(cause)}>
                  Go to {cause} <ArrowRight size={12} />
                </button>
              )}
            </div>
            <Offshoots trace={trace} node={node} />
            {node.attempts?.length ? <Attempts attempts={node.attempts} /> : null}
            {isErased ? <Erased /> : <Values {...loaded} />}
            <Value label="Definition" value={{ ...written, position: undefined }} />
          </div>
        )}
      </Loaded>
    </>
  );
}

export function Values({ node, input, output, calls = [] }: NodeDetail) {
  return (
    <>
      {node.message && node.status !== "error" && <Value label="Message" value={node.message} />}
      {/* A job's input is its whole batch. */}
      {node.started_at && node.type !== JOB && <Value label="Input" value={input} />}
      {hasOutput(node) && <Value label="Output" value={output} />}
      {calls.map(({ adapter, args, fallback }) => (
        <Value key={fallback} label={`Sent to ${adapter}`} value={args} />
      ))}
      {node.evidence && <Value label="Evidence" value={node.evidence} />}
    </>
  );
}

export function Attempts({ attempts }: { attempts: readonly Attempt[] }) {
  return (
    <section className="value">
      <h3 className="eyebrow">Attempts</h3>
      <ol className="attempts" aria-label="Attempts">
        {attempts.map(({ adapter, fallback, duration_ms: ms, error }, index) => (
          <li key={index} className="row">
            <span className="muted">{index + 1}</span>
            <span className="spacer clipped">
              {adapter} {fallback ? <span className="muted">(fallback {fallback})</span> : null}
            </span>
            {typeof ms === "number" && <span className="muted">{duration(ms)}</span>}
            <StatusBadge
              status={error ? "error" : typeof ms === "number" ? "ok" : "running"}
              note={error ?? undefined}
            />
          </li>
        ))}
      </ol>
    </section>
  );
}
