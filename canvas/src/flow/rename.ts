/** Gives nodes new ids or slot names, and carries along everything that refers to them. */

import {
  entriesOf,
  isList,
  isObject,
  type Json,
  type JsonObject,
  mapText,
  objectFrom,
  sameJson,
  withField,
} from "../json/value";
import {
  type Connection,
  type Definition,
  type FlowNode,
  isDependency,
  keyOf,
  nodesById,
  textOf,
  withGraph,
} from "./definition";
import { groupBy } from "./groupBy";
import { type Rewrite, rewriteExpression, rewriteTemplates } from "./templates";

export const SLOT_SOURCE = "slot_result:";

/** `renamed` has each such node as it is to be, under its present id. */
export function renameNodes(definition: Definition, renamed: ReadonlyMap<string, FlowNode>) {
  const names = new Names(definition, renamed);
  const nodes = definition.nodes.map((node) => {
    const rewritten = rewriteNode(renamed.get(node.id) ?? node, node.id, names);
    return sameJson(rewritten, node) ? node : rewritten;
  });
  const connections = definition.connections.map((it) =>
    withField(withField(it, "from", names.id(it.from)), "to", names.id(it.to)),
  );
  return withGraph(rewriteSettings(definition, names.pathsOf("")), nodes, connections);
}

function rewriteNode(node: FlowNode, oldId: string, names: Names): FlowNode {
  const paths = names.pathsOf(oldId);
  const filled = mapText(node, (text) => rewriteTemplates(text, paths)) as FlowNode;
  return rewritePredicate(withField(filled, "label", node.label), "input", oldId, names);
}

function rewriteSettings(definition: Definition, paths: Rewrite): Definition {
  const { business_key: key, sensitive } = definition;
  const newKey = key && mapText(key, (text) => rewriteTemplates(text, paths));
  const newPaths = sensitive && mapText(sensitive, (text) => rewriteExpression(text, paths));
  return withField(withField(definition, "business_key", newKey), "sensitive", newPaths);
}

function rewritePredicate<T extends Json>(part: T, inherited: string, id: string, names: Names): T {
  if (isList(part)) return part.map((it) => rewritePredicate(it, inherited, id, names)) as never;
  if (!isObject(part)) return part;
  const source = textOf((part as JsonObject).data_source) || inherited;
  const rewrite = (key: string, value: Json): Json => {
    if (["all", "any", "not"].includes(key)) return rewritePredicate(value, source, id, names);
    if (key === "data_source") return names.dataSource(source);
    if (key !== "field_path" || typeof value !== "string") return value;
    return value.replace(/(?<=^|^\$\.)[^.[$]+/, (first) => names.firstStep(source, id, first));
  };
  return objectFrom(entriesOf(part).map(([key, value]) => [key, rewrite(key, value)])) as T;
}

/** Answers what each old name has become. */
class Names {
  private readonly nodes: Map<string, FlowNode>;
  private readonly byKey: Map<string, FlowNode>;
  private readonly incoming: Map<string, Connection[]>;

  constructor(
    definition: Definition,
    private readonly renamed: ReadonlyMap<string, FlowNode>,
  ) {
    this.nodes = nodesById(definition);
    this.byKey = new Map(definition.nodes.map((node) => [keyOf(node), node]));
    this.incoming = groupBy(definition.connections, ({ to }) => to);
  }

  id(old: string): string {
    return this.renamed.get(old)?.id ?? old;
  }

  pathsOf(reader: string): Rewrite {
    return ([root = "", first, second]) => {
      if (first === undefined) return [];
      if (root === "input") return [root, this.key(first, this.keyedInput(reader))];
      if (root === "deps") return [root, this.key(first, this.sources(reader, true))];
      if (root !== "nodes") return [];
      return [root, this.id(first), this.key(second ?? "", this.keyedOutput(first))];
    };
  }

  dataSource(source: string): string {
    const slot = this.slotOf(source);
    const renamed = slot && this.renamed.get(slot.id);
    return renamed ? SLOT_SOURCE + keyOf(renamed) : source;
  }

  firstStep(source: string, reader: string, step: string): string {
    if (source === "input") return this.key(step, this.keyedInput(reader));
    return this.key(step, this.keyedOutput(this.slotOf(source)?.id ?? ""));
  }

  private slotOf(source: string): FlowNode | undefined {
    if (!source.startsWith(SLOT_SOURCE)) return undefined;
    const name = source.slice(SLOT_SOURCE.length);
    return this.byKey.get(name) ?? this.nodes.get(name);
  }

  /** A key of an object that holds the outputs of `members`. */
  private key(old: string, members: readonly string[]): string {
    const id = this.byKey.get(old)?.id;
    const renamed = id !== undefined && members.includes(id) && this.renamed.get(id);
    return renamed ? keyOf(renamed) : old;
  }

  private sources(id: string, asDependencies = false): string[] {
    const incoming = this.incoming.get(id) ?? [];
    return incoming.filter((it) => isDependency(it) === asDependencies).map((it) => it.from);
  }

  /** The nodes by whose keys this one's input is keyed, if it is. */
  private keyedInput(id: string, seen = new Set<string>()): string[] {
    const [only, ...others] = this.sources(id);
    if (only === undefined || seen.has(id)) return [];
    return others.length ? [only, ...others] : this.keyedOutput(only, seen.add(id));
  }

  private keyedOutput(id: string, seen?: Set<string>): string[] {
    const { type, strategy = "keyed" }: FlowNode = this.nodes.get(id) ?? { id, type: "" };
    if (type === "router.all" || (type === "merge" && strategy === "keyed")) {
      return this.sources(id);
    }
    const passesItsInputOn = /^(decision$|router\.(?!race)|util\.)/.test(type);
    return passesItsInputOn ? this.keyedInput(id, seen) : [];
  }
}
