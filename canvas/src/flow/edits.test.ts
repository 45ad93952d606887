import { expect, test } from "vitest";
import { describeConnection, readDefinition } from "./definition";
import { newNode, remove, selecting, updateNode } from "./edits";
import { extract, insert } from "./fragments";
import { flow, TYPES } from "./testing";

const switchWith = (...ports: string[]) => ({
  id: "s",
  type: "router.switch",
  cases: ports.map((port) => ({ port })),
});

test("a switch has a port for each of its cases, and a default", () => {
  expect([...TYPES.ports(switchWith("eu", "us", "eu")).keys()]).toEqual(["eu", "us", "default"]);
});

test("a renamed case keeps its connections, and a moved or removed one takes no other's", () => {
  const definition = flow(["s.eu -> a", "s.us -> b"], { s: switchWith("eu", "us") });
  const ports = (...names: string[]) =>
    updateNode(definition, switchWith(...names)).connections.map((it) => it.port);
  expect(ports("europe", "us")).toEqual(["europe", "us"]);
  expect(ports("us", "eu")).toEqual(["eu", "us"]);
  expect(ports("us")).toEqual(["eu", "us"]);
});

test("a wait that becomes an approval changes its ports, and keeps its connections", () => {
  const event = { id: "w", type: "wait.signal" };
  const approval = { ...event, approval: true };
  expect([...TYPES.ports(event).keys()]).toEqual(["out", "timeout"]);
  expect([...TYPES.ports(approval).keys()]).toEqual(["approved", "rejected", "timeout"]);
  const before = flow(["w -> a", "w.timeout -> b"], { w: event });
  const after = updateNode(before, approval);
  expect(after.connections.map((it) => it.port)).toEqual(["approved", "timeout"]);
  expect(updateNode(after, event)).toEqual(before);
});

test("a pasted wait listens for a signal of its own", () => {
  const definition = flow([], { w: { type: "wait.signal", name: "paid" } });
  const { nodes } = insert(definition, definition).definition;
  expect(nodes.map(({ name }) => name)).toEqual(["paid", "paid_2"]);
});

test("removing a node takes its connections, and leaves the rest in order", () => {
  const left = remove(flow(["c -> m", "a -> m", "b -> m", "x -> m"]), selecting(["a"], [3]));
  expect(left.connections.map(({ from }) => from)).toEqual(["c", "b"]);
});

test("a new node's id is an identifier that no node or slot has", () => {
  const definition = flow([], { slot: { name: "slot_2" } });
  const idOf = (type: string) => newNode(definition, type, { x: 0, y: 0 }).id;
  expect(["slot", "router.try", "3d.re-size"].map(idOf)).toEqual(["slot_3", "try", "_3d_re_size"]);
});

test("pasted nodes refer to one another, and to the originals only for the rest", () => {
  const definition = flow(["req -> a -> b"], {
    a: { name: "customer", position: { x: 0, y: 0 } },
    b: { args: { path: "{{ nodes.a.id }}/{{ nodes.req.id }}" } },
  });
  const { definition: pasted, ids } = insert(definition, extract(definition, new Set(["a", "b"])));
  expect(ids).toEqual(["a_2", "b_2"]);
  expect(pasted.nodes.slice(3)).toMatchObject([
    { name: "customer_2", position: { x: 40, y: 40 } },
    { args: { path: "{{ nodes.a_2.id }}/{{ nodes.req.id }}" } },
  ]);
  expect(pasted.connections.slice(2).map(describeConnection)).toEqual([
    "Connection from a_2 to b_2",
  ]);
});

test.each([
  [[], "list of `nodes`"],
  [{ nodes: [{ id: 1, type: "slot" }] }, "needs an `id`"],
  [
    {
      nodes: [
        { id: "a", type: "x" },
        { id: "a", type: "y" },
      ],
    },
    "same `id`",
  ],
  [{ nodes: [], connections: [{ from: "a" }] }, "needs a `from`"],
])("%j cannot be drawn", (file, reason) => {
  expect(() => readDefinition(file)).toThrow(reason);
});
