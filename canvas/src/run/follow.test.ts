import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Trace } from "../api/types";
import { followRun } from "./follow";
import { ran, skipped, trace } from "./testing";

class Source extends EventTarget {
  close = vi.fn();

  emit(type: string, data?: Trace) {
    this.dispatchEvent(new MessageEvent(type, { data: JSON.stringify(data) }));
  }
}

function follow() {
  const sources: Source[] = [];
  const follower = { onTrace: vi.fn(), onConnection: vi.fn() };
  const open = () => sources[sources.push(new Source()) - 1] as unknown as EventSource;
  return { sources, ...follower, stop: followRun(open, follower) };
}

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

test("a change replaces only the nodes that it names, and the end closes the stream", () => {
  const { sources, onTrace } = follow();
  sources[0]?.emit("trace", trace([skipped("a", 0), skipped("b", 1)], { status: "running" }));
  sources[0]?.emit("change", trace([ran("b", 1, 0)]));
  sources[0]?.emit("end");
  expect(onTrace).toHaveBeenLastCalledWith(trace([skipped("a", 0), ran("b", 1, 0)]));
  expect(sources[0]?.close).toHaveBeenCalled();
});

test("it reconnects for as long as it takes, and catches up", () => {
  const { sources, onTrace, onConnection } = follow();
  for (let failures = 0; failures < 10; failures++) {
    sources.at(-1)?.emit("error");
    vi.advanceTimersByTime(5000);
  }
  expect(onConnection).toHaveBeenLastCalledWith(false);
  sources[10]?.emit("trace", trace([ran("a", 0, 0)]));
  expect(onConnection).toHaveBeenLastCalledWith(true);
  expect(onTrace).toHaveBeenLastCalledWith(trace([ran("a", 0, 0)]));
});

test("once stopped, it does not reconnect", () => {
  const { sources, stop } = follow();
  sources[0]?.emit("error");
  stop();
  vi.runAllTimers();
  expect(sources).toHaveLength(1);
});
