/** The filters of a list. They live in the page's address, so that a search can be shared. */

import type { RunStatus } from "../api/types";
import { STATUSES } from "../ui/status";

export interface Filter {
  /** As the API spells it. */
  name: string;
  label: string;
  /** A select of these values and their words, a select of the flows, or a kind of input. */
  control: Record<string, string> | "flow" | "text" | "number" | "datetime-local";
  example?: string;
  /** Shown without asking for more. */
  isCommon?: boolean;
}

const RUN_STATUSES: RunStatus[] = [
  "running",
  "ok",
  "partial",
  "failed",
  "cancelled",
  "terminated",
  "timed_out",
];

export const RUN_FILTERS: Filter[] = [
  { name: "flow", label: "Flow", control: "flow", isCommon: true },
  {
    name: "status",
    label: "Status",
    control: Object.fromEntries(RUN_STATUSES.map((status) => [status, STATUSES[status].word])),
    isCommon: true,
  },
  { name: "since", label: "Since", control: "datetime-local", isCommon: true },
  { name: "until", label: "Until", control: "datetime-local", isCommon: true },
  { name: "business_key", label: "Business key", control: "text" },
  { name: "version", label: "Version", control: "number" },
  { name: "failed_node", label: "Failed node", control: "text" },
  { name: "error_code", label: "Error code", control: "text", example: "http_503" },
  { name: "branch", label: "Branch taken", control: "text", example: "is_premium:no" },
];

export function chosenIn(
  query: URLSearchParams,
  filters: readonly Filter[],
): Record<string, string> {
  return Object.fromEntries(
    [...query].filter(([key, value]) => value && filters.some(({ name }) => name === key)),
  );
}

/** The address holds an instant, which means the same to everyone. The input shows local time. */
export function toLocalTime(instant: string): string {
  const time = new Date(instant);
  if (Number.isNaN(time.valueOf())) return "";
  return new Date(time.valueOf() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function toInstant(localTime: string): string {
  return new Date(localTime).toJSON() ?? "";
}
