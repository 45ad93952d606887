/** Builds small traces for tests. Times are milliseconds from the start of the run. */

import type { NodeTrace, Trace } from "../api/types";

export const at = (ms: number) => new Date(Date.UTC(2030, 0, 1) + ms).toISOString();

export function ran(
  id: string,
  layer: number,
  start: number,
  end = start,
  more: Partial<NodeTrace> = {},
): NodeTrace {
  const timing = { started_at: at(start), duration_ms: end - start };
  const attempts = end > start ? [timing] : undefined;
  return { node_id: id, type: "slot", layer, status: "ok", ...timing, attempts, ...more };
}

export function skipped(id: string, layer: number): NodeTrace {
  return { node_id: id, type: "slot", layer, status: "skipped" };
}

export function trace(nodes: NodeTrace[], more: Partial<Trace> = {}): Trace {
  const run = { request_id: "r", flow: "f", version: 1, started_at: at(0), total_ms: 100 };
  return { ...run, status: "ok", branch_taken: {}, nodes, ...more };
}
