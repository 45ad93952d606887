/** How large a node is and where its anchors are. Worked out, so that nothing is measured. */

import { type FlowNode, OUT, type Point } from "../flow/definition";
import { isDecision, isSlot, type NodeTypes, portLabel } from "../flow/nodeTypes";

export interface Anchor extends Point {
  id: string;
  type: "source" | "target";
  port: string;
  isDependency: boolean;
  label?: string;
}

export interface Shape {
  kind: "card" | "diamond" | "router";
  width: number;
  height: number;
  anchors: readonly Anchor[];
}

export const CARD = { width: 240, height: 56 };
const DIAMOND = { width: 240, height: 112 };
const ROUTER = { height: 82, portWidth: 80 };
const DEPENDENCY_X = 48;

export const INLET = "in";
export const DEPENDENCY_INLET = "dependency-in";
export const DEPENDENCY_OUTLET = "dependency-out";

/** React Flow puts this id in a CSS selector, so a port's name cannot stand in it as it is. */
export function outletId(port: string): string {
  return `port:${encodeURIComponent(port)}`;
}

/** A port that is `wired` gets an anchor even if the node lacks it, so that the fault shows. */
export function shapeOf(node: FlowNode, types: NodeTypes, wired: readonly string[] = []): Shape {
  const ports = [...new Set([...types.ports(node).keys(), ...wired])];
  const kind = isDecision(node) ? "diamond" : ports.some((it) => it !== OUT) ? "router" : "card";
  const routerWidth = Math.max(CARD.width, ports.length * ROUTER.portWidth);
  const sizes = { card: CARD, diamond: DIAMOND, router: { ...ROUTER, width: routerWidth } };
  const { width, height } = sizes[kind];

  const outlets = ports.map((port, index): Anchor => {
    const x = (width * (index + 0.5)) / ports.length;
    const y = kind === "diamond" ? height * (1 - Math.abs(x / width - 0.5)) : height;
    const label = kind === "card" ? undefined : portLabel(node, port);
    return { id: outletId(port), type: "source", port, isDependency: false, x, y, label };
  });
  const inlet: Anchor = { ...anchor(INLET, "target", width / 2, 0), isDependency: false };
  const dependencies = [
    anchor(DEPENDENCY_INLET, "target", DEPENDENCY_X, 0),
    anchor(DEPENDENCY_OUTLET, "source", DEPENDENCY_X, height),
  ];
  return {
    kind,
    width,
    height,
    anchors: [inlet, ...outlets, ...(isSlot(node) ? dependencies : [])],
  };
}

function anchor(id: string, type: Anchor["type"], x: number, y: number): Anchor {
  return { id, type, port: OUT, isDependency: true, x, y };
}
