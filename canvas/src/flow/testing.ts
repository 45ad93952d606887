/** Builds small flows for tests. */

import type { NodeType } from "../api/types";
import type { JsonObject } from "../json/value";
import type { Connection, Definition } from "./definition";
import { NodeTypes } from "./nodeTypes";

/**
 * `flow(["req -> d", "d.yes -> a", "a ~> b"], { d: { type: "decision" } })`, where `~>` is a
 * dependency. A node that is not described is a slot, but `req` is the request and `m` a merge.
 */
export function flow(paths: string[], described: Record<string, JsonObject> = {}): Definition {
  const connections = paths.flatMap(connectionsOf);
  const fields = new Map(Object.entries(described));
  const ids = new Set([...connections.flatMap(({ from, to }) => [from, to]), ...fields.keys()]);
  const usual = (id: string) => (id === "req" ? "request" : id === "m" ? "merge" : "slot");
  return { nodes: [...ids].map((id) => ({ id, type: usual(id), ...fields.get(id) })), connections };
}

function connectionsOf(path: string): Connection[] {
  const words = path.split(" ");
  return words.flatMap((arrow, index) => {
    if (index % 2 === 0) return [];
    const [from = "", port] = words[index - 1]?.split(".") ?? [];
    const [to = ""] = words[index + 1]?.split(".") ?? [];
    return [{ from, to, ...(port && { port }), ...(arrow === "~>" && { type: "dependency" }) }];
  });
}

function declare(type: string, changes: Partial<NodeType> = {}): NodeType {
  const usual = { category: "", description: "", fields: {} };
  return { type, accepts: "any", ports: { out: "any" }, ...usual, ...changes };
}

export const TYPES = new NodeTypes({
  node_types: [
    declare("request", { accepts: null }),
    declare("slot"),
    declare("merge"),
    declare("decision", { ports: { yes: "any", no: "any" } }),
    declare("router.switch", { ports: { "*": "any", default: "any" } }),
    declare("wait.signal", {
      ports: { approved: "object", rejected: "object", timeout: "any", out: "any" },
    }),
    declare("template.string", { ports: { out: "string" } }),
    declare("acme.sum", { accepts: "array" }),
  ],
  adapter_kinds: [],
  adapters: [],
  flow: {},
  connection: {},
});
