import { expect, test } from "vitest";
import type { Definition } from "../flow/definition";
import { flow, TYPES } from "../flow/testing";
import { graphOf } from "./graph";
import { lanesOf } from "./lanes";
import { arranged, freeSpot, pinned, positionsOf } from "./positions";

const BRANCHING = flow(
  [
    "req -> crm -> d",
    "d.no -> offer -> m",
    "d.yes -> perks -> m",
    "crm -> m",
    "req -> orders -> m",
  ],
  { d: { type: "decision" } },
);

function boxesOf(definition: Definition) {
  const graph = graphOf(definition, TYPES);
  const boxes = [...positionsOf(graph)].map(([id, { x, y }]) => {
    const { width = 0, height = 0 } = graph.boxes.get(id)?.shape ?? {};
    return { id, x, y, right: x + width, bottom: y + height };
  });
  const at = (id: string) => boxes.find((box) => box.id === id) as (typeof boxes)[number];
  const overlaps = boxes.filter((a) =>
    boxes.some(
      (b) => a !== b && a.x < b.right && b.x < a.right && a.y < b.bottom && b.y < a.bottom,
    ),
  );
  return { graph, boxes, at, overlaps };
}

test.each(["layered", "force"] as const)("the %s layout leads down, with no overlap", (layout) => {
  const { at, overlaps } = boxesOf(arranged(BRANCHING, TYPES, layout));
  expect(overlaps).toEqual([]);
  for (const { from, to } of BRANCHING.connections) expect(at(from).bottom).toBeLessThan(at(to).y);
});

test("the YES branch stands left of the NO branch, whichever was drawn first", () => {
  const { at } = boxesOf(BRANCHING);
  expect(at("perks").x).toBeLessThan(at("offer").x);
});

test("a long connection passes behind no node", () => {
  const { graph, boxes } = boxesOf(BRANCHING);
  const lanes = [...lanesOf(graph, positionsOf(graph)).values()];
  expect(lanes).toHaveLength(2);
  for (const { x, top, bottom } of lanes) {
    expect(
      boxes.filter((it) => it.x < x && x < it.right && it.y < bottom && top < it.bottom),
    ).toEqual([]);
  }
});

test("cycles, strays and connections to nowhere are laid out too", () => {
  const { nodes, connections } = flow(["req -> a -> b -> a"], { stray: { type: "unheard.of" } });
  const { boxes, overlaps } = boxesOf({
    nodes,
    connections: [...connections, { from: "a", to: "gone" }],
  });
  expect(boxes.filter(({ x, y }) => Number.isFinite(x + y))).toHaveLength(4);
  expect(overlaps).toEqual([]);
});

test("nodes with no position keep clear of those that have one", () => {
  const { at, overlaps } = boxesOf(flow(["req -> a -> b"], { b: { position: { x: -120, y: 0 } } }));
  expect([at("b").x, at("b").y, overlaps]).toEqual([-120, 0, []]);
});

test("pinning moves nothing", () => {
  expect(
    boxesOf(pinned(BRANCHING, TYPES)).boxes.toSorted((a, b) => a.id.localeCompare(b.id)),
  ).toEqual(boxesOf(BRANCHING).boxes.toSorted((a, b) => a.id.localeCompare(b.id)));
});

test("a new node steps aside from those in its way", () => {
  const { graph, at } = boxesOf(BRANCHING);
  expect(freeSpot(graph, at("perks")).x).toBeGreaterThan(at("offer").right);
});
