/** A flow, as its author wrote it. Fields that the canvas does not know travel along untouched. */

import { isList, isObject, type JsonObject, withField } from "../json/value";

export type Point = { readonly x: number; readonly y: number };

export type FlowNode = JsonObject & { readonly id: string; readonly type: string };

export type Connection = JsonObject & {
  readonly from: string;
  readonly to: string;
};

export type Definition = JsonObject & {
  readonly nodes: readonly FlowNode[];
  readonly connections: readonly Connection[];
};

export const OUT = "out";

/** Accepts whatever can be drawn, valid or not. Throws a sentence about what cannot. */
export function readDefinition(value: unknown): Definition {
  if (!isObject(value) || !isList(value.nodes)) throw new Error("A flow needs a list of `nodes`.");
  const { nodes } = value;
  const connections = value.connections ?? [];
  if (!nodes.every((node) => hasText(node, "id", "type"))) {
    throw new Error("Every node needs an `id` and a `type`.");
  }
  if (new Set(nodes.map((node) => node.id)).size < nodes.length) {
    throw new Error("Two nodes have the same `id`.");
  }
  if (!isList(connections) || !connections.every((it) => hasText(it, "from", "to"))) {
    throw new Error("Every connection needs a `from` and a `to`.");
  }
  return withField(value, "connections", connections) as Definition;
}

function hasText(value: unknown, ...keys: string[]): value is JsonObject {
  return isObject(value) && keys.every((key) => typeof value[key] === "string");
}

export function withGraph(
  definition: Definition,
  nodes: readonly FlowNode[],
  connections = definition.connections,
): Definition {
  return withField(withField(definition, "nodes", nodes), "connections", connections);
}

export function starterFlow(name: string): Definition {
  const nodes = [
    { id: "request", type: "request", position: { x: 0, y: 0 } },
    { id: "response", type: "response", position: { x: 0, y: 520 } },
  ];
  return { name, nodes, connections: [] };
}

export function nodesById(definition: Definition): Map<string, FlowNode> {
  return new Map(definition.nodes.map((node) => [node.id, node]));
}

export function titleOf(node: FlowNode): string {
  return textOf(node.label) || node.id;
}

export function isWait({ type }: { type: string }): boolean {
  return type === "wait.signal";
}

/** Its `name`, if it is given one, is its key. */
export function takesName(node: FlowNode): boolean {
  return node.type === "slot" || isWait(node);
}

/** What a merge, `deps` and `slot_result:` call the node's output. */
export function keyOf(node: FlowNode): string {
  return (takesName(node) && textOf(node.name)) || node.id;
}

export function positionOf({ position }: FlowNode): Point | undefined {
  if (!isObject(position)) return undefined;
  const point = { x: Number(position.x), y: Number(position.y) };
  return Number.isFinite(point.x + point.y) ? point : undefined;
}

export function portOf(connection: Connection): string {
  return textOf(connection.port) || OUT;
}

export function isDependency(connection: Connection): boolean {
  return connection.type === "dependency";
}

/** No two connections of a valid flow have the same one. */
export function identityOf(connection: Connection): string {
  const { from, to } = connection;
  return JSON.stringify([from, portOf(connection), isDependency(connection), to]);
}

export function describeConnection(connection: Connection): string {
  const port = portOf(connection) === OUT ? "" : ` (${portOf(connection)})`;
  const kind = isDependency(connection) ? "Dependency" : "Connection";
  return `${kind} from ${connection.from}${port} to ${connection.to}`;
}

/** The server reads a number as text where it wants text, as in `port: 404`. */
export function textOf(value: unknown): string {
  return value === undefined || value === null || isObject(value) ? "" : String(value);
}
