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
const CORNER = 11;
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

/** As an SVG path, with rounded corners. */
export function outlineOf(
  { kind, width: w, height: h }: Shape,
  at: Point = { x: 0, y: 0 },
): string {
  const corners =
    kind === "diamond"
      ? [
          [w / 2, 0],
          [w, h / 2],
          [w / 2, h],
          [0, h / 2],
        ]
      : [
          [0, 0],
          [w, 0],
          [w, h],
          [0, h],
        ];
  const points = corners.map(([x = 0, y = 0]) => ({ x: at.x + x, y: at.y + y }));
  const turns = points.map((corner, index) => {
    const [before = corner, after = corner] = [points.at(index - 1), points[(index + 1) % 4]];
    return `${towards(corner, before)}Q${corner.x},${corner.y} ${towards(corner, after)}`;
  });
  return `M${turns.join("L")}Z`;
}

function towards(from: Point, to: Point): string {
  const share = CORNER / Math.hypot(to.x - from.x, to.y - from.y);
  const [x, y] = [from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share];
  return `${x.toFixed(1)},${y.toFixed(1)}`;
}
