/** What is wrong with a draft, and where that shows on the graph. */

import type { components } from "../../generated/api";
import type { Problem } from "../api/types";
import { type Connection, type Definition, portOf } from "../flow/definition";
import { groupBy } from "../flow/groupBy";
import { findCycles } from "../flow/topology";
import type { EdgeMark, Marks, NodeMark } from "../graph/marks";

type Warning = components["schemas"]["FlowWarning"];
type Choice = components["schemas"]["Choice"];

export interface Finding extends Warning {
  isWarning: boolean;
}

export interface Verdict {
  problems: readonly Problem[];
  warnings: readonly Warning[];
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

/** The choices behind a warning are drawn while the selection is its nodes, or the first of them. */
export function marksOf(
  definition: Definition,
  findings: readonly Finding[],
  selected: ReadonlySet<string> = new Set(),
): Marks {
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
  const choices = new Map(shownFinding(findings, selected)?.choices?.map((it) => [it.node_id, it]));
  for (const [id, { port }] of choices)
    nodes.set(id, { ...nodes.get(id), port: port ?? undefined });
  const edges = definition.connections.map((it) =>
    cycleOf.has(it.from) && cycleOf.get(it.from) === cycleOf.get(it.to)
      ? "cycle"
      : chosenMark(it, choices),
  );
  return { nodes, edges };
}

function shownFinding(findings: readonly Finding[], selected: ReadonlySet<string>) {
  const isSelection = (ids: readonly string[]) =>
    ids.length === selected.size && ids.every((id) => selected.has(id));
  const caused = findings.filter(({ choices }) => selected.size && choices?.length);
  return (
    caused.find(({ node_ids = [] }) => isSelection(node_ids)) ??
    caused.find(({ node_ids = [] }) => isSelection(node_ids.slice(0, 1)))
  );
}

function chosenMark(connection: Connection, choices: ReadonlyMap<string, Choice>): EdgeMark {
  const [from, to] = [choices.get(connection.from), choices.get(connection.to)];
  if (from?.does === "fails") return "failed";
  if (from?.does === "drops") return "untaken";
  if (from?.does === "passes") return "taken";
  if (from?.does === "takes") return from.port === portOf(connection) ? "taken" : "untaken";
  if (to?.does === "is_won") return to.by === connection.from ? "taken" : "untaken";
}
