/**
 * The top-down layout. Its rows are the layers in which the flow runs, and a YES branch stays to
 * the left of its NO. Each pass is close to linear, since long connections take no part in it:
 * ./lanes leads them around the nodes afterwards.
 */

import type { Point } from "../flow/definition";
import { groupBy } from "../flow/groupBy";
import { successorsOf, topologicalOrder } from "../flow/topology";
import type { Graph } from "./graph";

export const GAP = { x: 40, y: 56 };
const SWEEPS = 3;

interface Item {
  id: string;
  width: number;
  height: number;
  layer: number;
  /** Of its middle. */
  x: number;
  above: Tie[];
  below: Tie[];
}

/** A node would like to stand `offset` to the right of `other`. */
interface Tie {
  other: Item;
  offset: number;
}

export function layeredLayout(graph: Graph): Map<string, Point> {
  const rows = rowsOf(itemsOf(graph));
  for (const row of rows) {
    const wanted = new Map(row.map((item) => [item, pull(item, item.above)]));
    row.sort((a, b) => (wanted.get(a) ?? 0) - (wanted.get(b) ?? 0));
    spread(row, (item) => item.above);
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const row of rows.toReversed()) spread(row, (item) => item.below);
    for (const row of rows) spread(row, (item) => item.above);
  }
  return cornersOf(rows);
}

/** In topological order. A connection that closes a cycle is left out. */
function itemsOf({ definition, boxes, links }: Graph): Item[] {
  const items = new Map<string, Item>();
  const incoming = groupBy(links, ({ connection }) => connection.to);
  for (const id of topologicalOrder(successorsOf(definition))) {
    const { width = 0, height = 0 } = boxes.get(id)?.shape ?? {};
    const item: Item = { id, width, height, layer: 0, x: 0, above: [], below: [] };
    for (const { connection, outlet } of incoming.get(id) ?? []) {
      const other = items.get(connection.from);
      if (!other) continue;
      const offset = outlet.isDependency ? 0 : outlet.x - other.width / 2;
      item.layer = Math.max(item.layer, other.layer + 1);
      item.above.push({ other, offset });
      other.below.push({ other: item, offset: -offset });
    }
    items.set(id, item);
  }
  return definition.nodes.flatMap(({ id }) => items.get(id) ?? []);
}

function rowsOf(items: Item[]): Item[][] {
  return [...groupBy(items, ({ layer }) => layer)].sort(([a], [b]) => a - b).map(([, row]) => row);
}

/** Where its neighbours would have it stand. Those in the next row count first. */
function pull(item: Item, ties: Tie[]): number {
  const near = ties.filter(({ other }) => Math.abs(other.layer - item.layer) === 1);
  const isEnough = near.length > (ties === item.above ? 1 : 0); // A join stands amid its inputs.
  const counted = isEnough ? near : ties;
  const sum = counted.reduce((total, { other, offset }) => total + other.x + offset, 0);
  return counted.length ? sum / counted.length : item.x;
}

/** Moves each node as near to its pull as order and gaps allow, by pooling those that collide. */
function spread(row: Item[], tiesOf: (item: Item) => Tie[]): void {
  const pools: { count: number; shift: number }[] = [];
  let edge = 0;
  for (const item of row) {
    const packed = edge + item.width / 2;
    const pool = { count: 1, shift: pull(item, tiesOf(item)) - packed };
    for (let last = pools.at(-1); last && last.shift > pool.shift; last = pools.at(-1)) {
      pool.shift = (last.shift * last.count + pool.shift * pool.count) / (last.count + pool.count);
      pool.count += last.count;
      pools.pop();
    }
    pools.push(pool);
    item.x = packed;
    edge += item.width + GAP.x;
  }
  const shifts = pools.flatMap(({ count, shift }) => Array<number>(count).fill(shift));
  for (const [index, item] of row.entries()) item.x += shifts[index] ?? 0;
}

function cornersOf(rows: Item[][]): Map<string, Point> {
  const corners = new Map<string, Point>();
  let top = 0;
  for (const row of rows) {
    const rowHeight = row.reduce((most, { height }) => Math.max(most, height), 0);
    for (const { id, x, width, height } of row) {
      corners.set(id, { x: Math.round(x - width / 2), y: top + (rowHeight - height) / 2 });
    }
    top += rowHeight + GAP.y;
  }
  return corners;
}
