/** Puts a back-test's counts on the nodes where the runs change. */

import type { Marks, NodeMark } from "../graph/marks";
import type { Finding } from "./types";

/** What happens within a sub-run shows on the node that started it. */
export function nodeOf({ node_id: name }: Finding): string | undefined {
  return name?.split(/[[/:]/)[0];
}

export function marksOf(findings: readonly Finding[]): Marks {
  const counts = new Map<string, { changed: number; unknown: number }>();
  for (const finding of findings) {
    const node = nodeOf(finding);
    if (node === undefined) continue;
    const own = counts.get(node) ?? { changed: 0, unknown: 0 };
    own[finding.verdict] += finding.count;
    counts.set(node, own);
  }
  const nodes = new Map<string, NodeMark>();
  for (const [node, { changed, unknown }] of counts) {
    const parts = [
      changed && `${changed.toLocaleString()} changed`,
      unknown && `${unknown.toLocaleString()} unknown`,
    ];
    nodes.set(node, {
      fault: changed ? "problem" : "warning",
      note: parts.filter(Boolean).join(" · "),
    });
  }
  return { nodes, edges: [] };
}
