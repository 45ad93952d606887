import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Point } from "../flow/definition";
import type { Graph } from "./graph";
import { layeredLayout } from "./layered";

const TICKS = 150;
/** Nodes are wide and d3's are round, so the simulation runs in a space that is this much narrower. */
const SQUEEZE = 1.9;

/** Starts from the layered layout, and keeps a pull towards it, so that flows still read down. */
export function forceLayout(graph: Graph): Map<string, Point> {
  const start = layeredLayout(graph);
  const bodies = [...graph.boxes].map(([id, { shape }], index) => {
    const { x = 0, y = 0 } = start.get(id) ?? {};
    const sway = index % 2 ? 30 : -30; // A straight chain would stay balanced as it is.
    return { id, shape, x: (x + shape.width / 2) / SQUEEZE + sway, y, depth: y };
  });
  type Body = (typeof bodies)[number];
  const springs = graph.links.map(({ connection: it }) => ({ source: it.from, target: it.to }));
  const links = forceLink<Body, (typeof springs)[number]>(springs).id(({ id }) => id);

  forceSimulation(bodies)
    .alphaDecay(1 - 0.001 ** (1 / TICKS))
    .force("links", links.distance(140))
    .force("charge", forceManyBody().strength(-900).distanceMax(900))
    .force("depth", forceY<Body>(({ depth }) => depth).strength(0.25))
    .force("middle", forceX().strength(0.02))
    .force("apart", forceCollide<Body>(({ shape }) => shape.width / SQUEEZE / 2 + 16).iterations(2))
    .stop()
    .tick(TICKS);

  return new Map(
    bodies.map(({ id, shape, x, y }) => [
      id,
      { x: x * SQUEEZE - shape.width / 2, y: y - shape.height / 2 },
    ]),
  );
}
