/** Graph algorithms over node ids. Each is linear, and none recurses. */

import type { Connection, Definition } from "./definition";

export type Neighbours = ReadonlyMap<string, readonly string[]>;

export function successorsOf(definition: Definition): Neighbours {
  return neighbours(definition, ({ from, to }) => [from, to]);
}

export function predecessorsOf(definition: Definition): Neighbours {
  return neighbours(definition, ({ from, to }) => [to, from]);
}

function neighbours(definition: Definition, ends: (connection: Connection) => [string, string]) {
  const found = new Map(definition.nodes.map(({ id }) => [id, [] as string[]]));
  for (const [near, far] of definition.connections.map(ends)) {
    if (found.has(far)) found.get(near)?.push(far);
  }
  return found;
}

/** Every node that `starts` lead to and `seen` lacks, each one after those beyond it. */
export function reach(graph: Neighbours, starts: Iterable<string>, seen = new Set<string>()) {
  const found: string[] = [];
  const path: { id?: string; rest: Iterator<string> }[] = [{ rest: starts[Symbol.iterator]() }];
  for (let top = path.at(-1); top; top = path.at(-1)) {
    const { done, value: id } = top.rest.next();
    if (done) {
      path.pop();
      if (top.id !== undefined) found.push(top.id);
    } else if (!seen.has(id)) {
      seen.add(id);
      path.push({ id, rest: (graph.get(id) ?? []).values() });
    }
  }
  return found;
}

/** Every connection leads forwards in this order, except one that closes a cycle. */
export function topologicalOrder(successors: Neighbours): string[] {
  return reach(successors, successors.keys()).reverse();
}

export function ancestorsOf(definition: Definition, id: string): Set<string> {
  const predecessors = predecessorsOf(definition);
  return new Set(reach(predecessors, predecessors.get(id) ?? []));
}

/** Each group of nodes that lead to one another, without what merely hangs below it. */
export function findCycles(definition: Definition): string[][] {
  const predecessors = predecessorsOf(definition);
  const grouped = new Set<string>();
  return topologicalOrder(successorsOf(definition)).flatMap((id) => {
    const group = reach(predecessors, [id], grouped);
    const isCycle = group.length > 1 || (group.length === 1 && predecessors.get(id)?.includes(id));
    return isCycle ? [[id, ...group.slice(0, -1)]] : [];
  });
}
