/** Nodes with no `position` are laid out on the fly, so that opening a flow never changes it. */

import { type Definition, type Point, positionOf } from "../flow/definition";
import { moveNodes, withoutPositions } from "../flow/edits";
import type { NodeTypes } from "../flow/nodeTypes";
import { forceLayout } from "./force";
import { type Graph, graphOf } from "./graph";
import { layeredLayout } from "./layered";
import { CARD } from "./shapes";

export type Layout = "layered" | "force";

const MARGIN = 40;

export function positionsOf(graph: Graph): Map<string, Point> {
  const fixed = new Map<string, Point>();
  let right = -Infinity;
  for (const [id, { node, shape }] of graph.boxes) {
    const point = positionOf(node);
    if (!point) continue;
    fixed.set(id, point);
    right = Math.max(right, point.x + shape.width);
  }
  if (fixed.size === graph.boxes.size) return fixed;
  if (fixed.size === 0) return layeredLayout(graph);

  // Beside the nodes that were placed by hand, the others cannot cover them.
  const loose = [...layeredLayout(graph)].filter(([id]) => !fixed.has(id));
  const shift = right + MARGIN - loose.reduce((left, [, { x }]) => Math.min(left, x), Infinity);
  return new Map([...fixed, ...loose.map(([id, { x, y }]) => [id, { x: x + shift, y }] as const)]);
}

/** Writes down where every node stands, so that the next edit moves none of them. */
export function pinned(definition: Definition, types: NodeTypes): Definition {
  if (definition.nodes.every(positionOf)) return definition;
  return moveNodes(definition, positionsOf(graphOf(definition, types)));
}

export function arranged(definition: Definition, types: NodeTypes, layout: Layout): Definition {
  if (layout === "layered") return withoutPositions(definition);
  return moveNodes(definition, forceLayout(graphOf(definition, types)));
}

/** The nearest spot to the right of `wanted` where a new node covers no other. */
export function freeSpot(graph: Graph, wanted: Point): Point {
  const inRow = [...positionsOf(graph)]
    .map(([id, point]) => ({ ...(graph.boxes.get(id)?.shape ?? CARD), ...point }))
    .filter(({ y, height }) => y < wanted.y + 2 * CARD.height && wanted.y < y + height + MARGIN / 2)
    .sort((a, b) => a.x - b.x);
  let { x } = wanted;
  for (const other of inRow) {
    const isClear = x + CARD.width + MARGIN <= other.x || other.x + other.width + MARGIN <= x;
    if (!isClear) x = other.x + other.width + MARGIN;
  }
  return { x: Math.round(x), y: Math.round(wanted.y) };
}
