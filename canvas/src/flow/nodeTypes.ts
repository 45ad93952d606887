/** The server's catalog, as the answers to what the canvas asks about a node. */

import type { Catalog, NodeType } from "../api/types";
import { isList, isObject } from "../json/value";
import { type FlowNode, isWait, OUT, textOf } from "./definition";

const ANY_NAME = "*";
export const APPROVED = "approved";
export const FOR_EACH = "flow.foreach";
/** Only a batch has these, so the catalog does not. */
export const JOB = "flow.job";

export class NodeTypes {
  private readonly byName: Map<string, NodeType>;

  constructor(readonly catalog: Catalog) {
    this.byName = new Map(catalog.node_types.map((declared) => [declared.type, declared]));
  }

  /** Undefined for a type that this server lacks, as in an old run or an imported file. */
  of(node: FlowNode): NodeType | undefined {
    return this.byName.get(node.type);
  }

  isEntry(node: FlowNode): boolean {
    return this.of(node)?.accepts === null;
  }

  /** The type of each output, by its name. `*` stands for the ports that the node's cases name. */
  ports(node: FlowNode): Map<string, string> {
    const declared = Object.entries(this.of(node)?.ports ?? { [OUT]: "any" });
    declared.sort(([a], [b]) => Number(b === OUT) - Number(a === OUT));
    return new Map(
      declared.flatMap(([name, type]) =>
        (name === ANY_NAME ? casePorts(node) : [name])
          .filter((port) => port && !portsLacked(node).includes(port))
          .map((port) => [port, type]),
      ),
    );
  }

  /** The schema of `args` for calls through an adapter. */
  argsOf(adapter: unknown): object | undefined {
    const kind = this.catalog.adapters.find(({ name }) => name === adapter)?.kind;
    return this.catalog.adapter_kinds.find((declared) => declared.kind === kind)?.args;
  }
}

/** The catalog lists the ports of both kinds of wait. */
function portsLacked(node: FlowNode): string[] {
  if (!isWait(node)) return [];
  return node.approval ? [OUT] : [APPROVED, "rejected"];
}

export function casePorts(node: FlowNode): string[] {
  return isList(node.cases) ? node.cases.map((it) => (isObject(it) ? textOf(it.port) : "")) : [];
}

export function isDecision(node: FlowNode): boolean {
  return node.type === "decision";
}

export function isSlot(node: FlowNode): boolean {
  return node.type === "slot";
}

export function portLabel(node: FlowNode, port: string): string {
  return (isDecision(node) && textOf(node[`${port}_label`])) || port;
}
