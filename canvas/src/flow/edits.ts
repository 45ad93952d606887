/** Changes to a definition. Each gives a new one, which shares the parts that are the same. */

import { withField } from "../json/value";
import {
  type Connection,
  type Definition,
  type FlowNode,
  isWait,
  keyOf,
  OUT,
  type Point,
  portOf,
  positionOf,
  withGraph,
} from "./definition";
import { APPROVED, casePorts, FOR_EACH } from "./nodeTypes";
import { typeTitle } from "./summary";

/** Connections have no ids, so they are known by their place in the definition. */
export interface Selection {
  nodes: ReadonlySet<string>;
  connections: ReadonlySet<number>;
}

export function selecting(nodes: Iterable<string>, connections: Iterable<number> = []): Selection {
  return { nodes: new Set(nodes), connections: new Set(connections) };
}

export const NOTHING = selecting([]);

export function namesIn(definition: Definition): Set<string> {
  return new Set(definition.nodes.flatMap((node) => [node.id, keyOf(node)]));
}

/** `crm`, else `crm_2`, `crm_3` and so on. */
export function freeName(wanted: string, taken: ReadonlySet<string>): string {
  const stem = wanted.replace(/_\d+$/, "");
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${stem}_${count}`;
  return name;
}

export function newNode(definition: Definition, type: string, position: Point): FlowNode {
  const word = typeTitle(type)
    .toLowerCase()
    .replace(/\W|^(?=\d)/g, "_");
  const node = { id: freeName(word, namesIn(definition)), type, position };
  return type === FOR_EACH ? { ...node, call: {} } : node;
}

export function addNode(definition: Definition, node: FlowNode): Definition {
  return withGraph(definition, [...definition.nodes, node]);
}

/** For any change but to its id or name. A renamed port keeps its connections. */
export function updateNode(definition: Definition, node: FlowNode): Definition {
  const before = definition.nodes.find(({ id }) => id === node.id);
  const [was, is] = (before && renamedPort(before, node)) ?? [];
  return withGraph(
    definition,
    definition.nodes.map((other) => (other === before ? node : other)),
    definition.connections.map((it) =>
      it.from === node.id && portOf(it) === was
        ? withField(it, "port", is === OUT ? undefined : is)
        : it,
    ),
  );
}

function renamedPort(before: FlowNode, after: FlowNode): [string, string] | undefined {
  const [old, current] = [changeablePorts(before), changeablePorts(after)];
  const index = old.findIndex((port) => !current.includes(port));
  const [was, is] = [old[index], current[index]];
  return was && is && old.length === current.length ? [was, is] : undefined;
}

function changeablePorts(node: FlowNode): string[] {
  return isWait(node) ? [node.approval ? APPROVED : OUT] : casePorts(node);
}

export function moveNodes(definition: Definition, to: ReadonlyMap<string, Point>): Definition {
  const nodes = definition.nodes.map((node) => {
    const [from, point] = [positionOf(node), to.get(node.id)];
    if (!point || (from?.x === point.x && from.y === point.y)) return node;
    return withField(node, "position", { x: Math.round(point.x), y: Math.round(point.y) });
  });
  return withGraph(definition, nodes);
}

export function withoutPositions(definition: Definition): Definition {
  const nodes = definition.nodes.map((node) => withField(node, "position", undefined));
  return withGraph(definition, nodes);
}

export function remove(definition: Definition, { nodes, connections }: Selection): Definition {
  return withGraph(
    definition,
    definition.nodes.filter(({ id }) => !nodes.has(id)),
    definition.connections.filter(
      ({ from, to }, index) => !connections.has(index) && !nodes.has(from) && !nodes.has(to),
    ),
  );
}

export function connect(definition: Definition, connection: Connection): Definition {
  return withField(definition, "connections", [...definition.connections, connection]);
}

export function updateConnection(definition: Definition, index: number, to: Connection) {
  return withField(definition, "connections", definition.connections.with(index, to));
}

/** A merge takes its inputs in the order of their connections. */
export function swapConnections(definition: Definition, a: number, b: number): Definition {
  return withField(definition, "connections", swapped(definition.connections, a, b));
}

export function swapped<T>(list: readonly T[], a: number, b: number): T[] {
  return list.with(a, list[b] as T).with(b, list[a] as T);
}
