/** A graph as React Flow's nodes and edges. One that has not changed stays the same object. */

import { type Edge, type Node, Position } from "@xyflow/react";
import { describeConnection, isDependency, type Point } from "../flow/definition";
import type { Selection } from "../flow/edits";
import type { NodeTypes } from "../flow/nodeTypes";
import type { Box, Graph, Link } from "../layout/graph";
import { type Lane, lanesOf } from "../layout/lanes";
import type { Anchor } from "../layout/shapes";

export type NodeElement = Node<Box & { category?: string; [key: string]: unknown }>;
export type EdgeElement = Edge<{ index: number; isDependency: boolean; port: string; lane?: Lane }>;

export const ANCHOR_SIZE = 10;

export function sideOf(anchor: Anchor): Position {
  return anchor.type === "source" ? Position.Bottom : Position.Top;
}

export class Elements {
  private nodes = new Kept<NodeElement>();
  private edges = new Kept<EdgeElement>();

  constructor(private readonly types: NodeTypes) {}

  nodesOf(graph: Graph, positions: ReadonlyMap<string, Point>, selection: Selection) {
    return this.nodes.renew([...graph.boxes], ([id, box]) => {
      const { x = 0, y = 0 } = positions.get(id) ?? {};
      const selected = selection.nodes.has(id);
      const ports = box.shape.anchors.map((anchor) => anchor.id).join();
      const make = () => ({ ...this.node(box), position: { x, y }, selected });
      return { id, facts: [box.node, ports, x, y, selected], make };
    });
  }

  edgesOf(graph: Graph, positions: ReadonlyMap<string, Point>, selection: Selection) {
    const lanes = lanesOf(graph, positions);
    return this.edges.renew(graph.links, (link) => {
      const lane = lanes.get(link.index);
      const selected = selection.connections.has(link.index);
      const anchors = link.outlet.id + link.inlet.id;
      const facts = [link.connection, anchors, lane?.x, lane?.top, lane?.bottom, selected];
      return { id: String(link.index), facts, make: () => ({ ...edge(link, lane), selected }) };
    });
  }

  private node({ node, shape }: Box) {
    const size = { width: shape.width, height: shape.height };
    const category = this.types.of(node)?.category;
    return {
      id: node.id,
      type: "node",
      data: { node, shape, category },
      ...size,
      measured: size,
      handles: shape.anchors.map(handle),
      ariaLabel: `${node.type} ${node.id}`,
      domAttributes: { "aria-describedby": aboutId(node.id) },
    };
  }
}

/** The element that tells a screen reader what a node shows. */
export function aboutId(nodeId: string): string {
  return `about-${nodeId}`;
}

function handle(anchor: Anchor) {
  const corner = { x: anchor.x - ANCHOR_SIZE / 2, y: anchor.y - ANCHOR_SIZE / 2 };
  const size = { width: ANCHOR_SIZE, height: ANCHOR_SIZE };
  return { id: anchor.id, type: anchor.type, position: sideOf(anchor), ...corner, ...size };
}

function edge({ index, connection, outlet, inlet }: Link, lane?: Lane): EdgeElement {
  return {
    id: String(index),
    type: "edge",
    source: connection.from,
    target: connection.to,
    sourceHandle: outlet.id,
    targetHandle: inlet.id,
    data: { index, isDependency: isDependency(connection), port: outlet.port, lane },
    ariaLabel: describeConnection(connection),
  };
}

interface Recipe<T> {
  id: string;
  facts: unknown[];
  make(): T;
}

/** Makes an element again only when one of the facts behind it has changed. */
class Kept<T> {
  private last = new Map<string, { facts: unknown[]; element: T }>();

  renew<S>(sources: readonly S[], recipeOf: (source: S) => Recipe<T>): T[] {
    const entries = sources.map(recipeOf).map(({ id, facts, make }) => {
      const kept = this.last.get(id);
      const isSame = kept?.facts.every((fact, index) => fact === facts[index]);
      return [id, kept && isSame ? kept : { facts, element: make() }] as const;
    });
    this.last = new Map(entries);
    return entries.map(([, { element }]) => element);
  }
}
