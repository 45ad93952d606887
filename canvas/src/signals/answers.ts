/** Answers to waits: what is sent, and what to say when it is refused. */

import { hasStatus, send } from "../api/client";
import type { Approval } from "../api/types";
import { APPROVED } from "../flow/nodeTypes";
import type { Schema } from "../forms/schema";
import { isObject, type Json, type JsonObject, objectFrom, withField } from "../json/value";

export type Wait = Omit<Approval, "version" | "node_id" | "since" | "expires_at">;

/** An event has no verdict. */
export interface Answering {
  wait: Wait;
  verdict?: boolean;
}

const TOO_LATE = new Map([
  ["already_signalled", "Someone has answered this already, so your answer was not taken."],
  ["signal_late", "The wait has timed out, or its run has ended, so your answer was not taken."],
]);

export function whyTooLate(error: unknown): string | undefined {
  return hasStatus(error, 409) ? TOO_LATE.get(error.details.code) : undefined;
}

/** A form leaves out what it shows by default, and the server fills nothing in. */
export function withDefaults({ properties = {}, required = [] }: Schema, given: JsonObject) {
  const usual = Object.entries(properties).flatMap(([name, field]): [string, Json][] => {
    const unticked = field.type === "boolean" && required.includes(name) ? false : undefined;
    const value = field.default ?? unticked;
    return value === undefined ? [] : [[name, value]];
  });
  return objectFrom([...usual, ...Object.entries(given)] as [string, Json][]);
}

export async function sendAnswer({ wait, verdict }: Answering, given: Json): Promise<void> {
  const { request_id, name } = wait;
  const payload =
    verdict === undefined ? given : withField(isObject(given) ? given : {}, APPROVED, verdict);
  await send("post", "/v1/runs/{request_id}/signals/{name}", {
    path: { request_id, name },
    json: payload,
  });
}
