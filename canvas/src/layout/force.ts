import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX } from "d3-force";
import type { Point } from "../flow/definition";
import type { Graph } from "./graph";
import { GAP, layeredLayout } from "./layered";
import type { Shape } from "./shapes";

const TICKS = 150;
/** Nodes are wide and d3's are round, so the simulation runs in a narrower space. */
const SQUEEZE = 1.9;

interface Body extends Point {
  id: string;
  shape: Shape;
  vy: number;
}

interface Spring {
  source: Body;
  target: Body;
}

/** Starts from the layered layout, and so gives the same picture every time. */
export function forceLayout(graph: Graph): Map<string, Point> {
  const start = layeredLayout(graph);
  const bodies = new Map(
    [...graph.boxes].map(([id, { shape }], index) => {
      const { x = 0, y = 0 } = start.get(id) ?? {};
      const sway = index % 2 ? 30 : -30; // A straight chain would stay balanced as it is.
      const middle = { x: (x + shape.width / 2) / SQUEEZE + sway, y: y + shape.height / 2 };
      return [id, { id, shape, vy: 0, ...middle }];
    }),
  );
  const springs = graph.links.flatMap(({ connection }) => {
    const [source, target] = [bodies.get(connection.from), bodies.get(connection.to)];
    return source && target ? [{ source, target }] : [];
  });
  simulate([...bodies.values()], springs);
  return new Map(
    [...bodies].map(([id, { shape, x, y }]) => [
      id,
      { x: x * SQUEEZE - shape.width / 2, y: y - shape.height / 2 },
    ]),
  );
}

function simulate(bodies: Body[], springs: Spring[]): void {
  forceSimulation(bodies)
    .alphaDecay(1 - 0.001 ** (1 / TICKS))
    .force("springs", forceLink(springs).distance(140))
    .force("charge", forceManyBody().strength(-900).distanceMax(900))
    .force("middle", forceX().strength(0.02))
    .force("downhill", downhill(springs.filter(({ source, target }) => source.y < target.y)))
    .force("apart", forceCollide<Body>(({ shape }) => shape.width / SQUEEZE / 2 + 16).iterations(2))
    .stop()
    .tick(TICKS);
}

/** Keeps each node below its inputs, so that the flow still reads downwards. */
function downhill(springs: Spring[]) {
  return () => {
    for (const { source, target } of springs) {
      const wanted = (source.shape.height + target.shape.height) / 2 + GAP.y;
      const push = Math.max(0, wanted - (target.y + target.vy - source.y - source.vy)) / 2;
      source.vy -= push;
      target.vy += push;
    }
  };
}
