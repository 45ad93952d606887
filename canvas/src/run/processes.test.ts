import { expect, test } from "vitest";
import { positionOf } from "../flow/definition";
import { flow } from "../flow/testing";
import { asSheet } from "../layout/sheet";
import { criticalPath } from "./criticalPath";
import { overlayOf } from "./overlay";
import { ran, trace } from "./testing";
import { nodesAfter, timelineOf } from "./timeline";

test("a replay shows a node as undone only at its end", () => {
  const definition = flow(["req -> a -> b"]);
  const undone = ran("a", 1, 0, 10, { compensation: { status: "ok" } });
  const run = trace([ran("req", 0, 0), undone, ran("b", 2, 10, 20, { status: "error" })]);
  const timeline = timelineOf(run, definition);
  const markAt = (step: number) =>
    overlayOf(definition, run, nodesAfter(timeline, step)).nodes.get("a");
  expect(markAt(timeline.steps.length - 1)).toMatchObject({ status: "ok", undoing: undefined });
  expect(markAt(timeline.steps.length)).toMatchObject({ status: "ok", undoing: "ok" });
});

test("a sub-flow holds up the next layer's calls, as any call does", () => {
  const definition = flow(["req -> a -> b", "req -> sub"]);
  const sub = ran("sub", 1, 0, 50, { attempts: undefined, sub_runs: ["s"] });
  const run = trace([ran("req", 0, 0), ran("a", 1, 0, 10), sub, ran("b", 2, 50, 60)]);
  expect(criticalPath(run, definition, timelineOf(run, definition))).toEqual(["req", "sub", "b"]);
});

test("a batch's jobs stand in rows below its entry, each in a place of its own", () => {
  const jobs = Array.from({ length: 12 }, (_, index) => `req -> job${index}`);
  const places = asSheet(flow(jobs)).nodes.map(positionOf);
  expect(new Set(places.map((it) => `${it?.x} ${it?.y}`)).size).toBe(13);
  expect(new Set(places.map((it) => it?.y)).size).toBe(4);
});
