/** Which connections may be drawn. The server checks again, and has the last word. */

import { type Definition, isDependency, nodesById, OUT, portOf } from "./definition";
import { isDecision, isSlot, type NodeTypes } from "./nodeTypes";
import { ancestorsOf } from "./topology";

/** Where a connection starts: a port, or a slot's anchor for dependencies. */
export interface Outlet {
  from: string;
  port: string;
  isDependency: boolean;
}

export function connectionFrom({ from, port, isDependency }: Outlet, to: string) {
  if (isDependency) return { from, to, type: "dependency" };
  return port === OUT ? { from, to } : { from, port, to };
}

/** Gives a function that says why the outlet may not lead to a node, or nothing if it may. */
export function refusals(definition: Definition, types: NodeTypes, outlet: Outlet) {
  const { from, port } = outlet;
  const nodes = nodesById(definition);
  const source = nodes.get(from);
  const above = outlet.isDependency ? ancestorsOf(definition, from) : new Set();
  const reached = new Set(
    definition.connections
      .filter((it) => it.from === from && portOf(it) === port)
      .filter((it) => isDependency(it) === outlet.isDependency)
      .map((it) => it.to),
  );

  return (to: string): string | undefined => {
    const target = nodes.get(to);
    if (!source || !target) return "That node is not in this flow.";
    if (to === from) return "A node cannot lead to itself.";
    if (reached.has(to)) return `\`${from}\` leads to \`${to}\` already.`;
    if (outlet.isDependency) {
      if (!isSlot(source) || !isSlot(target)) return "A dependency joins two slots.";
      return above.has(to)
        ? `That would be a cycle: \`${to}\` runs before \`${from}\`.`
        : undefined;
    }
    if (types.isEntry(target)) return `\`${to}\` is the entry, and takes no input.`;
    if (isDecision(source) && reached.size) {
      return `A decision has one ${port.toUpperCase()} connection. Fan out from the node after it.`;
    }
    if (isDecision(source) && isDecision(target)) {
      return "A branch cannot lead to another decision. Put a node between them, or use a switch.";
    }
    const [gives, takes] = [types.ports(source).get(port), types.of(target)?.accepts];
    return fits(gives, takes) ? undefined : `\`${from}\` gives ${gives}; \`${to}\` takes ${takes}.`;
  };
}

function fits(gives = "any", takes?: string | null): boolean {
  return !takes || gives === takes || gives === "any" || takes === "any";
}
