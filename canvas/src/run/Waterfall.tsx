import { useMemo } from "react";
import type { NodeTrace, Trace } from "../api/types";
import type { Definition } from "../flow/definition";
import { duration } from "../ui/format";
import { STATUSES, StatusIcon } from "../ui/status";
import { criticalPath } from "./criticalPath";
import { statusOf } from "./overlay";
import { type Span, spanOf, type Timeline } from "./timeline";
import "./waterfall.css";

interface Props {
  trace: Trace;
  definition: Definition;
  timeline: Timeline;
  /** The nodes as they stand at `step`. */
  nodes: ReadonlyMap<string, NodeTrace>;
  step: number;
  selected?: string;
  onSelect(id: string): void;
}

const scrollTo = (row: HTMLElement | null) => void row?.scrollIntoView({ block: "nearest" });

export function Waterfall({ trace, definition, timeline, nodes, step, selected, onSelect }: Props) {
  const critical = useMemo(
    () => new Set(trace.status === "running" ? [] : criticalPath(trace, definition, timeline)),
    [trace, definition, timeline],
  );
  const percent = (ms: number) => `${(100 * ms) / Math.max(timeline.length, 1)}%`;
  const place = ({ start, end }: Span) => ({ left: percent(start), width: percent(end - start) });
  const now = step < timeline.steps.length ? (timeline.steps[step - 1]?.at ?? 0) : undefined;

  const row = (node: NodeTrace) => {
    const { node_id: id } = node;
    const status = statusOf(nodes.get(id));
    const span = node.started_at ? timeline.spans.get(id) : undefined;
    return (
      <li key={id}>
        <button
          type="button"
          aria-label={`${id}: ${STATUSES[status].word}${critical.has(id) ? ", on the critical path" : ""}`}
          ref={id === selected ? scrollTo : undefined}
          aria-pressed={id === selected}
          data-tone={STATUSES[status].tone}
          data-status={status}
          data-critical={critical.has(id) || undefined}
          onClick={() => onSelect(id)}
        >
          <StatusIcon status={status} />
          <span className="clipped">{id}</span>
          <span className="track">
            {span && (
              <i className={node.attempts?.length ? "bar wait" : "bar"} style={place(span)} />
            )}
            {node.attempts?.map((attempt) => {
              const own = spanOf(attempt, trace);
              return (
                own && (
                  <i
                    key={attempt.started_at}
                    className={
                      attempt.error && attempt.error !== "cancelled" ? "bar failed" : "bar"
                    }
                    style={place(own)}
                  />
                )
              );
            })}
            {now !== undefined && <i className="playhead" style={{ left: percent(now) }} />}
          </span>
          <span className="took">
            {span && node.status !== "running" ? duration(node.duration_ms ?? 0) : "–"}
          </span>
        </button>
      </li>
    );
  };
  return (
    <section className="panel waterfall" aria-label="Waterfall">
      <header>
        <h2 className="eyebrow spacer">Waterfall</h2>
        <span className="legend">
          <i className="bar critical" /> Critical path
        </span>
        <span className="legend">
          <i className="bar failed" /> Failed attempt
        </span>
        <div className="axis" aria-hidden="true">
          <span>0</span>
          <span>{duration(timeline.length / 2)}</span>
          <span>{duration(timeline.length)}</span>
        </div>
      </header>
      <ol>{trace.nodes.map(row)}</ol>
    </section>
  );
}
