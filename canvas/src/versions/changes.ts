/** How two definitions differ: node by node, and line by line. */

import { structuredPatch } from "diff";
import { type Definition, type FlowNode, nodesById, positionOf } from "../flow/definition";
import { sameJson, withField } from "../json/value";

export function nodeChanges(before: Definition, after: Definition) {
  const [old, current] = [nodesById(before), nodesById(after)];
  const ids = (nodes: readonly FlowNode[]) => nodes.map(({ id }) => id);
  const kept = after.nodes.filter(({ id }) => old.has(id));
  const fields = (node?: FlowNode) => node && withField(node, "position", undefined);
  return {
    added: ids(after.nodes.filter(({ id }) => !old.has(id))),
    removed: ids(before.nodes.filter(({ id }) => !current.has(id))),
    changed: ids(kept.filter((node) => !sameJson(fields(node), fields(old.get(node.id))))),
    moved: ids(kept.filter((node) => hasMoved(old.get(node.id), node))),
  };
}

function hasMoved(before: FlowNode | undefined, after: FlowNode): boolean {
  const [from, to] = [before && positionOf(before), positionOf(after)];
  return from !== undefined && !sameJson(from, to);
}

export interface DiffLine {
  kind: "added" | "removed" | "same" | "gap";
  text: string;
  before?: number;
  after?: number;
}

export function diffLines(before: string, after: string): DiffLine[] {
  const { hunks } = structuredPatch("", "", before, after, "", "", { context: 4 });
  return hunks.flatMap(({ lines, oldStart, newStart }, index) => {
    const numbered = lines.map((line): DiffLine => {
      const text = line.slice(1);
      if (line.startsWith("+")) return { kind: "added", text, after: newStart++ };
      if (line.startsWith("-")) return { kind: "removed", text, before: oldStart++ };
      return { kind: "same", text, before: oldStart++, after: newStart++ };
    });
    return index ? [{ kind: "gap", text: "" } as const, ...numbered] : numbered;
  });
}
