/** Follows a run's server-sent events until it ends. */

import type { Trace } from "../api/types";
import { parseJson } from "../json/text";

export interface Follower {
  onTrace(trace: Trace): void;
  onConnection(isConnected: boolean): void;
}

type Source = Pick<EventSource, "addEventListener" | "close">;

const RETRY_MS = { first: 500, most: 5000 };

/**
 * Gives a function that stops it. A browser's own retry gives up at the first 503, so this one
 * reconnects by itself. Every connection starts with the whole trace, and so catches up.
 */
export function followRun(open: () => Source, follower: Follower): () => void {
  let source: Source;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let wait = RETRY_MS.first;
  let trace: Trace;

  const update = (next: Trace) => {
    trace = next;
    follower.onTrace(trace);
  };
  const stop = () => {
    source.close();
    clearTimeout(timer);
  };
  const connect = () => {
    source = open();
    source.addEventListener("trace", ({ data }) => {
      wait = RETRY_MS.first;
      follower.onConnection(true);
      update(parseJson(data) as Trace);
    });
    source.addEventListener("change", ({ data }) =>
      update(applied(trace, parseJson(data) as Trace)),
    );
    source.addEventListener("end", stop);
    source.addEventListener("error", () => {
      stop();
      follower.onConnection(false);
      timer = setTimeout(connect, wait);
      wait = Math.min(wait * 2, RETRY_MS.most);
    });
  };
  connect();
  return stop;
}

function applied(trace: Trace, change: Trace): Trace {
  const changed = new Map(change.nodes.map((node) => [node.node_id, node]));
  return { ...change, nodes: trace.nodes.map((node) => changed.get(node.node_id) ?? node) };
}
