/** How runs belong to one another. A batch is `flow:node`, and an undoing `flow:node:undo`. */

import type { RunStatus, Trace } from "../api/types";
import { to, useAddressQuery } from "../app/location";

const ENDED_EARLY: RunStatus[] = ["failed", "timed_out", "cancelled", "terminated"];

export function kindOfRun(flow: string): "flow" | "batch" | "undoing" {
  const [, node, undo] = flow.split(":");
  return undo ? "undoing" : node ? "batch" : "flow";
}

/** A batch's plan is made up, and is in no store. This is the flow that it was made for. */
export function storedFlow(flow: string): string {
  return flow.split(":")[0] ?? flow;
}

export function canResume({ flow, status, parent, nodes, resumed_by }: Trace): boolean {
  const wasUndone = nodes.some(({ compensation }) => compensation?.sub_runs?.length);
  const standsAlone = !parent || kindOfRun(flow) === "undoing";
  return ENDED_EARLY.includes(status) && standsAlone && !wasUndone && !resumed_by;
}

/** Gives the addresses of other runs, such that a replay leads only to replays. */
export function useRunAddress() {
  return useAddressQuery().has("replay") ? to.replay : to.live;
}
