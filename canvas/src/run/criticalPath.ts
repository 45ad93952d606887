import type { NodeTrace, Trace } from "../api/types";
import type { Definition } from "../flow/definition";
import { predecessorsOf } from "../flow/topology";
import type { Timeline } from "./timeline";

/** The nodes that set the run's length: from the last to end, back along what each waited for. */
export function criticalPath(trace: Trace, definition: Definition, { spans }: Timeline): string[] {
  const predecessors = predecessorsOf(definition);
  const byId = new Map(trace.nodes.map((node) => [node.node_id, node]));
  const calls = waitsForLayers(definition) ? trace.nodes.filter(isCall) : [];
  const endOf = (node: NodeTrace) => spans.get(node.node_id)?.end ?? Infinity;
  const latest = (nodes: NodeTrace[]) =>
    nodes.reduce<NodeTrace | undefined>((a, b) => (a && endOf(a) > endOf(b) ? a : b), undefined);

  const awaited = (node: NodeTrace) => {
    const inputs = (predecessors.get(node.node_id) ?? []).flatMap((id) => byId.get(id) ?? []);
    const barrier = isCall(node) ? calls.filter(({ layer }) => layer < node.layer) : [];
    const start = spans.get(node.node_id)?.start ?? 0;
    const counted = node.type === "router.race" ? inputs.filter(hasOutput) : inputs;
    return latest([...barrier, ...counted].filter((other) => endOf(other) <= start));
  };

  const path: NodeTrace[] = [];
  const ended = trace.nodes.filter((node) => hasOutput(node) || node.status === "error");
  for (let node = latest(ended); node; node = awaited(node)) path.push(node);
  return path.flatMap((node) => (node.status === "skipped" ? [] : [node.node_id])).reverse();
}

export function hasOutput({ status }: NodeTrace): boolean {
  return status === "ok" || status === "fallback" || status === "partial";
}

function isCall(node: NodeTrace): boolean {
  return Boolean(node.attempts?.length || node.sub_runs?.length);
}

/** By default a call waits for every call of earlier layers, connected to it or not. */
function waitsForLayers({ dispatch, nodes }: Definition): boolean {
  return dispatch !== "ready" && !nodes.some(({ type }) => type === "router.race");
}
