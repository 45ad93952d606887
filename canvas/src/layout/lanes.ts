/** Leads a long connection down a free lane, so that it passes behind no node. */

import type { Point } from "../flow/definition";
import type { Graph } from "./graph";

/** A vertical stretch. The connection curves from its outlet into it, and from it to its inlet. */
export interface Lane {
  x: number;
  top: number;
  bottom: number;
}

interface Obstacle {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

const CLEARANCE = 19;
const LANE_GAP = 10;
const TURN = 52;
/** A connection past more nodes than this is drawn straight: any lane would be far away. */
const MOST_OBSTACLES = 200;

/** By the index of the connection, for those that need one. */
export function lanesOf(graph: Graph, positions: ReadonlyMap<string, Point>): Map<number, Lane> {
  const obstacles = obstaclesOf(graph, positions);
  const lanes = new Map<number, Lane>();
  const taken = new Map<number, Lane[]>();
  for (const { index, connection, outlet, inlet } of graph.links) {
    const [from, to] = [positions.get(connection.from), positions.get(connection.to)];
    if (!from || !to) continue;
    const below = from.y + (graph.boxes.get(connection.from)?.shape.height ?? 0);
    const [fromX, toX] = [from.x + outlet.x, to.x + inlet.x];
    const leadsUp = to.y < from.y;
    const between = leadsUp ? within(obstacles, to.y, below + 1) : within(obstacles, below, to.y);
    const lane = findLane(between, fromX, toX);
    if (lane) lanes.set(index, claim(lane, between, taken));
  }
  return lanes;
}

function obstaclesOf({ boxes }: Graph, positions: ReadonlyMap<string, Point>): Obstacle[] {
  const obstacles = [...boxes].map(([id, { shape }]) => {
    const { x = 0, y = 0 } = positions.get(id) ?? {};
    const [left, right] = [x - CLEARANCE, x + shape.width + CLEARANCE];
    return { left, right, top: y, bottom: y + shape.height };
  });
  return obstacles.sort((a, b) => a.top - b.top);
}

/** Those that lie wholly between two heights, found by bisection. */
function within(obstacles: Obstacle[], top: number, bottom: number): Obstacle[] {
  const firstFrom = (y: number) => {
    let [low, high] = [0, obstacles.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((obstacles[middle]?.top ?? y) < y) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  const [first, last] = [firstFrom(top), firstFrom(bottom)];
  if (last - first > MOST_OBSTACLES) return [];
  return obstacles.slice(first, last).filter((it) => it.bottom < bottom);
}

function findLane(obstacles: Obstacle[], fromX: number, toX: number): Lane | undefined {
  const [left, right] = [Math.min(fromX, toX), Math.max(fromX, toX)];
  if (!obstacles.some((it) => it.left < right && left < it.right)) return undefined;
  const detour = (x: number) => Math.abs(x - fromX) * 1.01 + Math.abs(x - toX);
  const x = [fromX, toX, ...obstacles.flatMap((it) => [it.left, it.right])]
    .sort((a, b) => detour(a) - detour(b))
    .find((candidate) => isClear(candidate, obstacles));
  const top = Math.min(...obstacles.map((it) => it.top));
  const bottom = Math.max(...obstacles.map((it) => it.bottom));
  return x === undefined ? undefined : { x: Math.round(x), top, bottom };
}

function isClear(x: number, obstacles: Obstacle[], slack = 0): boolean {
  return obstacles.every(({ left, right }) => x <= left + slack || right - slack <= x);
}

/** Steps aside from lanes that are in use, where there is room. */
function claim(lane: Lane, obstacles: Obstacle[], taken: Map<number, Lane[]>): Lane {
  const isFree = (x: number) =>
    isClear(x, obstacles, LANE_GAP + 1) &&
    !taken.get(x)?.some((other) => other.top < lane.bottom && lane.top < other.bottom);
  const x = [0, 1, -1, 2, -2, 3, -3].map((steps) => lane.x + steps * LANE_GAP).find(isFree);
  if (x === undefined) return lane;
  taken.set(x, [...(taken.get(x) ?? []), lane]);
  return { ...lane, x };
}

export function pathOf(from: Point, to: Point, lane?: Lane): string {
  const start = `M${from.x},${from.y}`;
  if (!lane) return start + curve(from, to);
  if (to.y < from.y) {
    const [under, over] = [lane.bottom + TURN, lane.top - TURN];
    const turnUp = `C${from.x},${under} ${lane.x},${under} ${lane.x},${lane.bottom}`;
    return `${start}${turnUp}V${lane.top}C${lane.x},${over} ${to.x},${over} ${to.x},${to.y}`;
  }
  const [entry, exit] = [
    { x: lane.x, y: lane.top },
    { x: lane.x, y: lane.bottom },
  ];
  return `${start}${curve(from, entry)}V${exit.y}${curve(exit, to)}`;
}

/** Leaves downwards, and arrives from above. */
function curve(from: Point, to: Point): string {
  const drop = to.y - from.y;
  const pull = drop > 0 ? drop * 0.6 : 110;
  return `C${from.x},${from.y + pull} ${to.x},${to.y - pull} ${to.x},${to.y}`;
}
