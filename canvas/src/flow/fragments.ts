/** Copy and paste. A fragment is a definition too: some nodes, and the connections among them. */

import { withField } from "../json/value";
import {
  type Definition,
  type FlowNode,
  keyOf,
  positionOf,
  takesName,
  withGraph,
} from "./definition";
import { freeName, moveNodes, namesIn } from "./edits";
import { renameNodes } from "./rename";

const NUDGE = 40;

export function extract(definition: Definition, ids: ReadonlySet<string>): Definition {
  return {
    nodes: definition.nodes.filter(({ id }) => ids.has(id)),
    connections: definition.connections.filter(({ from, to }) => ids.has(from) && ids.has(to)),
  };
}

/** The copies refer to one another, and to the originals only for what was not copied. */
export function insert(definition: Definition, fragment: Definition) {
  const copy = nudged(renameNodes(fragment, freshNames(definition, fragment)), definition);
  return {
    ids: copy.nodes.map(({ id }) => id),
    definition: withGraph(
      definition,
      [...definition.nodes, ...copy.nodes],
      [...definition.connections, ...copy.connections],
    ),
  };
}

function freshNames(definition: Definition, fragment: Definition): Map<string, FlowNode> {
  const existing = namesIn(definition);
  const taken = new Set([...existing, ...namesIn(fragment)]);
  const claim = (name: string) => {
    const free = existing.has(name) ? freeName(name, taken) : name;
    taken.add(free);
    return free;
  };
  return new Map(
    fragment.nodes.map((node) => {
      const id = claim(node.id);
      const name = keyOf(node) === node.id ? id : claim(keyOf(node));
      const named = takesName(node) && node.name ? withField(node, "name", name) : node;
      return [node.id, withField(named, "id", id)];
    }),
  );
}

/** Moved aside until its first node hides no other, so that each paste can be seen. */
function nudged(copy: Definition, definition: Definition): Definition {
  const occupied = new Set(definition.nodes.map(positionOf).map((at) => `${at?.x},${at?.y}`));
  const points = copy.nodes.flatMap((node) => {
    const point = positionOf(node);
    return point ? [{ id: node.id, ...point }] : [];
  });
  const [first] = points;
  let by = 0;
  while (first && occupied.has(`${first.x + by},${first.y + by}`)) by += NUDGE;
  return moveNodes(copy, new Map(points.map(({ id, x, y }) => [id, { x: x + by, y: y + by }])));
}
