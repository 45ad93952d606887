/** How a trace colours the graph. Live view and replay share it. */

import type { NodeTrace, Trace } from "../api/types";
import { type Connection, type Definition, isWait, portOf } from "../flow/definition";
import type { EdgeMark, Marks, NodeMark } from "../graph/marks";
import { duration } from "../ui/format";
import type { Status } from "../ui/status";
import { hasOutput } from "./criticalPath";

export function overlayOf(
  definition: Definition,
  trace: Trace,
  nodes: ReadonlyMap<string, NodeTrace>,
): Marks {
  const branches = new Map(Object.entries(trace.branch_taken));
  return {
    nodes: new Map(
      definition.nodes.map(({ id }) => [id, nodeMark(nodes.get(id), branches.get(id))]),
    ),
    edges: definition.connections.map((it) => edgeMark(it, nodes, branches.get(it.from))),
  };
}

/** How often the node's own adapter was tried. A fallback is not a retry. */
export function triesOf(node: NodeTrace): number {
  return (node.attempts ?? []).filter(({ fallback }) => !fallback).length;
}

export function statusOf(node: NodeTrace | undefined): Status {
  if (!node) return "pending";
  if (node.status === "running" && isWait(node)) return "waiting";
  const last = node.attempts?.at(-1);
  const isRetrying = triesOf(node) > 1 && !last?.fallback;
  return node.status === "running" && isRetrying ? "retrying" : node.status;
}

function nodeMark(node: NodeTrace | undefined, branch: string | undefined): NodeMark {
  const status = statusOf(node);
  if (!node) return { status };
  const hasFault = status === "error" || status === "fallback";
  const took = node.duration_ms ? duration(node.duration_ms) : null;
  const remark = hasDropped(node) ? "dropped" : node.reused ? "reused" : took;
  const note = hasFault ? node.reason : remark;
  const port = hasOutput(node) ? branch : undefined;
  const footnotes = { tries: triesOf(node), items: node.items, undoing: node.compensation?.status };
  return { status, note: note ?? undefined, port, ...footnotes };
}

function hasDropped({ type, evidence }: NodeTrace): boolean {
  return type === "router.filter" && evidence?.holds === false;
}

function edgeMark(
  connection: Connection,
  nodes: ReadonlyMap<string, NodeTrace>,
  branch: string | undefined,
): EdgeMark {
  const [source, target] = [nodes.get(connection.from), nodes.get(connection.to)];
  if (!source || source.status === "running" || source.status === "pending") return "waiting";
  if (source.status === "error") return "failed";
  const wentElsewhere = branch !== undefined && branch !== portOf(connection);
  if (!hasOutput(source) || hasDropped(source) || wentElsewhere) return "untaken";
  return target?.status === "running" ? "flowing" : "taken";
}
