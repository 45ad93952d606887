/** A definition as the layouts see it: shapes, and the links between their anchors. */

import {
  type Connection,
  type Definition,
  type FlowNode,
  isDependency,
  portOf,
} from "../flow/definition";
import { groupBy } from "../flow/groupBy";
import type { NodeTypes } from "../flow/nodeTypes";
import {
  type Anchor,
  DEPENDENCY_INLET,
  DEPENDENCY_OUTLET,
  INLET,
  outletId,
  type Shape,
  shapeOf,
} from "./shapes";

export interface Box {
  node: FlowNode;
  shape: Shape;
}

export interface Link {
  /** The connection's place in the definition. */
  index: number;
  connection: Connection;
  outlet: Anchor;
  inlet: Anchor;
}

export interface Graph {
  definition: Definition;
  boxes: ReadonlyMap<string, Box>;
  /** Without connections that name a node that does not exist. */
  links: readonly Link[];
}

export function graphOf(definition: Definition, types: NodeTypes): Graph {
  const outgoing = groupBy(definition.connections, ({ from }) => from);
  const boxes = new Map(
    definition.nodes.map((node) => {
      const shape = shapeOf(node, types, outgoing.get(node.id)?.map(portOf));
      return [node.id, { node, shape }];
    }),
  );
  const links = definition.connections.flatMap((connection, index) => {
    const find = (id: string, dependency: string, usual: string) => {
      const named = (name: string) => boxes.get(id)?.shape.anchors.find((it) => it.id === name);
      return (isDependency(connection) && named(dependency)) || named(usual);
    };
    const outlet = find(connection.from, DEPENDENCY_OUTLET, outletId(portOf(connection)));
    const inlet = find(connection.to, DEPENDENCY_INLET, INLET);
    return outlet && inlet ? [{ index, connection, outlet, inlet }] : [];
  });
  return { definition, boxes, links };
}
