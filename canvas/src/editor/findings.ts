/** What is wrong with a draft, and where that shows on the graph. */

import type { Problem } from "../api/types";
import type { Definition } from "../flow/definition";
import { groupBy } from "../flow/groupBy";
import { findCycles } from "../flow/topology";
import type { Marks, NodeMark } from "../graph/marks";

export interface Finding extends Problem {
  isWarning: boolean;
}

export interface Verdict {
  problems: readonly Problem[];
  warnings: readonly Problem[];
}

const CYCLE = "cycle_detected";

/** Cycles are found here, at once and with no server. The rest is the server's last verdict. */
export function findingsOf(definition: Definition, verdict?: Verdict): Finding[] {
  const cycles = findCycles(definition).map((ids) => ({
    code: CYCLE,
    message: `These nodes form a cycle: ${ids.map((id) => `\`${id}\``).join(", ")}. Remove one of the red connections.`,
    node_ids: ids,
  }));
  const problems = [...cycles, ...(verdict?.problems ?? []).filter(({ code }) => code !== CYCLE)];
  return [
    ...problems.map((problem) => ({ ...problem, isWarning: false })),
    ...(verdict?.warnings ?? []).map((warning) => ({ ...warning, isWarning: true })),
  ];
}

export function marksOf(definition: Definition, findings: readonly Finding[]): Marks {
  const pins = findings.flatMap((finding) =>
    (finding.node_ids ?? []).map((id) => ({ id, finding })),
  );
  const cycleOf = new Map(
    pins.flatMap((it) => (it.finding.code === CYCLE ? [[it.id, it.finding]] : [])),
  );
  const nodes = new Map<string, NodeMark>();
  for (const [id, own] of groupBy(pins, (pin) => pin.id)) {
    const onlyWarns = own.every(({ finding }) => finding.isWarning);
    const fault = cycleOf.has(id) ? "cycle" : onlyWarns ? "warning" : "problem";
    nodes.set(id, { fault, faults: own.length });
  }
  const edges = definition.connections.map(({ from, to }) =>
    cycleOf.has(from) && cycleOf.get(from) === cycleOf.get(to) ? "cycle" : undefined,
  );
  return { nodes, edges };
}
