import { expect, test } from "vitest";
import type { Trace } from "../api/types";
import type { Definition } from "../flow/definition";
import { flow } from "../flow/testing";
import { criticalPath } from "./criticalPath";
import { overlayOf, statusOf } from "./overlay";
import { at, ran, skipped, trace } from "./testing";
import { nodesAfter, timelineOf } from "./timeline";

const BRANCHING = flow(["req -> a -> d", "d.yes -> y -> m", "d.no -> n -> m"]);
const TOOK_NO = trace(
  [
    ran("req", 0, 0),
    ran("a", 1, 0, 10),
    ran("d", 2, 9),
    skipped("y", 3),
    ran("n", 3, 12, 30),
    ran("m", 4, 30),
  ],
  { branch_taken: { d: "no" } },
);

const story = (run: Trace, definition: Definition) =>
  timelineOf(run, definition)
    .steps.map(({ node }) => `${node.node_id} ${statusOf(node)}`)
    .join(", ");
const critical = (run: Trace, definition: Definition) =>
  criticalPath(run, definition, timelineOf(run, definition));
const marksAfter = (count: number, run = TOOK_NO, definition = BRANCHING) =>
  overlayOf(definition, run, nodesAfter(timelineOf(run, definition), count));

test("steps follow cause and effect, even where two clocks disagree", () => {
  expect(story(TOOK_NO, BRANCHING)).toBe(
    "req ok, a running, a ok, d ok, y skipped, n running, n ok, m ok",
  );
});

test("a retry is a step of its own, and a fallback is not a retry", () => {
  const attempts = [
    { started_at: at(0) },
    { started_at: at(5) },
    { started_at: at(8), fallback: 1 },
  ];
  const run = trace([ran("a", 0, 0, 10, { attempts, status: "fallback", reason: "timeout" })]);
  const definition = flow([], { a: {} });
  expect(story(run, definition)).toBe("a running, a retrying, a running, a fallback");
  expect(marksAfter(4, run, definition).nodes.get("a")).toMatchObject({
    tries: 2,
    note: "timeout",
  });
});

test("only the branch that was taken lights up", () => {
  expect(marksAfter(8).edges).toEqual(["taken", "taken", "untaken", "untaken", "taken", "taken"]);
});

test("an earlier step gives away nothing that came later", () => {
  const { nodes, edges } = marksAfter(2);
  expect(nodes.get("d")).toEqual({ status: "pending" });
  expect(edges).toEqual(["flowing", ...Array(5).fill("waiting")]);
});

test("a node named like a member of Object has no branch of its own", () => {
  const run = trace([ran("constructor", 0, 0), ran("b", 1, 0)]);
  expect(marksAfter(2, run, flow(["constructor -> b"])).edges).toEqual(["taken"]);
});

test("a filter that dropped its input lights nothing", () => {
  const filter = ran("f", 0, 0, 0, { type: "router.filter", evidence: { holds: false } });
  expect(marksAfter(2, trace([filter, skipped("b", 1)]), flow(["f -> b"])).edges).toEqual([
    "untaken",
  ]);
});

test("the critical path takes the slower branch, and leaves skipped nodes out", () => {
  expect(critical(TOOK_NO, BRANCHING)).toEqual(["req", "a", "d", "n", "m"]);
});

test("a call that held up the next layer is critical, unless dispatch is ready", () => {
  const definition = flow(["req -> a -> b", "req -> slow"]);
  const run = trace([
    ran("req", 0, 0),
    ran("a", 1, 0, 5),
    ran("slow", 1, 0, 50),
    ran("b", 2, 50, 60),
  ]);
  expect(critical(run, definition)).toEqual(["req", "slow", "b"]);
  expect(critical(run, { ...definition, dispatch: "ready" })).toEqual(["req", "a", "b"]);
});

test("through a race, the critical path follows the winner", () => {
  const race = { type: "router.race" };
  const definition = flow(["req -> fast -> r", "req -> slow -> r"], { r: race });
  const loser = ran("slow", 1, 0, 40, { status: "cancelled" });
  const run = trace([ran("req", 0, 0), ran("fast", 1, 0, 9), loser, ran("r", 2, 9, 9, race)]);
  expect(critical(run, definition)).toEqual(["req", "fast", "r"]);
});
