/** Joins two people's changes to the same version of a flow. */

import {
  type Connection,
  type Definition,
  describeConnection,
  type FlowNode,
  identityOf,
  nodesById,
  withGraph,
} from "../flow/definition";
import { entriesOf, isObject, type Json, objectFrom, sameJson } from "../json/value";

export interface Merged {
  definition: Definition;
  /** What both sides changed, each in its own way. There, `mine` stands. */
  clashes: string[];
}

type Sides<T> = readonly [base: T, mine: T, theirs: T];
type Members = ReadonlyMap<string, Json>;

export function mergeDefinitions(base: Definition, mine: Definition, theirs: Definition): Merged {
  const clashes: string[] = [];
  const each = <T>(part: (side: Definition) => T): Sides<T> => [
    part(base),
    part(mine),
    part(theirs),
  ];
  const settings = mergeValue(
    each((it) => withGraph(it, [], [])),
    "",
    clashes,
  ) as Definition;
  const nodes = mergeMembers(each(nodesById), (id) => id, clashes);
  const connections = mergeMembers(
    each((it) => new Map(it.connections.map((one) => [identityOf(one), one]))),
    (_, one) => describeConnection(one as Connection),
    clashes,
  );
  const definition = withGraph(
    settings,
    nodes.map(([, node]) => node as FlowNode),
    connections.map(([, connection]) => connection as Connection),
  );
  return { definition, clashes };
}

function mergeValue(
  sides: Sides<Json | undefined>,
  path: string,
  clashes: string[],
): Json | undefined {
  const [base, mine, theirs] = sides;
  if (sameJson(base, mine)) return theirs;
  if (sameJson(base, theirs) || sameJson(mine, theirs)) return mine;
  if (path.endsWith(".position")) return mine ?? theirs;
  if (isObject(base) && isObject(mine) && isObject(theirs)) {
    const fields = (side: typeof base) => new Map(entriesOf(side));
    const name = (key: string) => (path ? `${path}.${key}` : key);
    return objectFrom(mergeMembers([fields(base), fields(mine), fields(theirs)], name, clashes));
  }
  clashes.push(path);
  return mine;
}

function mergeMembers(
  [base, mine, theirs]: Sides<Members>,
  name: (key: string, member: Json) => string,
  clashes: string[],
): [string, Json][] {
  const shared = (side: Members, other: Members) =>
    [...side.keys()].filter((key) => other.has(key));
  const hasMyOrder = !sameJson(shared(mine, base), shared(base, mine));
  const all = new Map(hasMyOrder ? [...mine, ...theirs] : [...theirs, ...mine]);
  return [...all].flatMap(([key, member]) => {
    const sides = [base.get(key), mine.get(key), theirs.get(key)] as const;
    const merged = mergeValue(sides, name(key, member), clashes);
    return merged === undefined ? [] : [[key, merged]];
  });
}
