/** A trace in the order that it happened, so that a replay can stop at any step. */

import type { Attempt, NodeTrace, Trace } from "../api/types";
import type { Definition } from "../flow/definition";
import { predecessorsOf } from "../flow/topology";

/** In milliseconds from the start of the run. */
export interface Span {
  start: number;
  end: number;
}

export interface Step {
  at: number;
  /** The node, as it stood after this step. */
  node: NodeTrace;
}

export interface Timeline {
  /** For every node that has started or settled. */
  spans: ReadonlyMap<string, Span>;
  steps: readonly Step[];
  length: number;
}

export function timelineOf(trace: Trace, definition: Definition): Timeline {
  const spans = spansOf(trace, definition);
  const steps = trace.nodes
    .flatMap((node) => {
      const span = spans.get(node.node_id);
      return span ? stepsOf(node, span, trace) : [];
    })
    .sort((a, b) => a.at - b.at); // Stable: at one instant, a cause comes before its effect.
  const length = [...spans.values()].reduce((most, { end }) => Math.max(most, end), trace.total_ms);
  return { spans, steps, length };
}

/** Every node as it stood after `count` steps. One that had not started is left out. */
export function nodesAfter({ steps }: Timeline, count: number): Map<string, NodeTrace> {
  // Nothing is undone until every node has settled.
  const asThen = (node: NodeTrace) =>
    count < steps.length && node.compensation ? { ...node, compensation: undefined } : node;
  return new Map(steps.slice(0, count).map(({ node }) => [node.node_id, asThen(node)]));
}

export function spanOf(timed: Attempt | NodeTrace, trace: Trace): Span | undefined {
  if (!timed.started_at) return undefined;
  const start = Math.max(0, Date.parse(timed.started_at) - Date.parse(trace.started_at));
  const isOpen = timed.duration_ms === undefined || timed.duration_ms === null;
  return {
    start,
    end: isOpen ? Math.max(start, trace.total_ms) : start + (timed.duration_ms ?? 0),
  };
}

/** A skipped node has no time of its own, and workers' clocks differ: none precedes its inputs. */
function spansOf(trace: Trace, definition: Definition): Map<string, Span> {
  const predecessors = predecessorsOf(definition);
  const spans = new Map<string, Span>();
  for (const node of trace.nodes.filter(({ status }) => status !== "pending")) {
    const own = spanOf(node, trace);
    const causes = [...(predecessors.get(node.node_id) ?? []), node.caused_by ?? ""];
    const ends = causes.flatMap((id) => spans.get(id)?.end ?? []);
    const waitsForOne = node.type === "router.race" && own && ends.length > 0;
    const ready = waitsForOne ? Math.min(...ends) : Math.max(0, ...ends);
    const stopped = !own && node.reason === "run_failed" ? trace.total_ms : 0;
    const start = Math.max(own?.start ?? stopped, ready);
    spans.set(node.node_id, { start, end: Math.max(start, own?.end ?? start) });
  }
  return spans;
}

function stepsOf(node: NodeTrace, { start, end }: Span, trace: Trace): Step[] {
  const { node_id, type, layer } = node;
  const attempts = node.attempts ?? [];
  const running = (count: number): NodeTrace => ({
    ...{ node_id, type, layer, status: "running" },
    attempts: attempts.slice(0, count),
    ...(node.status === "running" && { items: node.items }),
  });
  const retries = attempts.slice(1).map((attempt, index) => ({
    at: Math.min(end, Math.max(start, spanOf(attempt, trace)?.start ?? start)),
    node: running(index + 2),
  }));
  const tookTime = node.status === "running" || end > start || attempts.length > 0;
  return [
    ...(tookTime ? [{ at: start, node: running(1) }, ...retries] : []),
    ...(node.status === "running" ? [] : [{ at: end, node }]),
  ];
}
