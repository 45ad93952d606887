import { expect, test } from "vitest";
import { flow } from "./testing";
import { ancestorsOf, findCycles } from "./topology";

test("a diamond has no cycle", () => {
  expect(findCycles(flow(["req -> a -> m", "req -> b -> m"]))).toEqual([]);
});

test("a cycle is named without what hangs above, below or between", () => {
  const definition = flow(["req -> a -> b -> c -> a", "c -> between -> x ~> y ~> x", "y -> z"]);
  expect(findCycles(definition)).toEqual([
    ["a", "b", "c"],
    ["x", "y"],
  ]);
});

test("a node that leads to itself is a cycle", () => {
  expect(findCycles(flow(["req -> constructor -> constructor"]))).toEqual([["constructor"]]);
});

test("the longest flow that the server takes does not overflow the stack", () => {
  const ring = Array.from({ length: 10_000 }, (_, n) => `n${n} -> n${(n + 1) % 10_000}`);
  expect(findCycles(flow(ring))[0]).toHaveLength(10_000);
});

test("ancestors are reached through dependencies too", () => {
  const definition = flow(["req -> a ~> b -> c", "req -> aside"]);
  expect(ancestorsOf(definition, "c")).toEqual(new Set(["req", "a", "b"]));
});
