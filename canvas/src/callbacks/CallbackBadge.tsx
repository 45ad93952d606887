import { useQuery } from "@tanstack/react-query";
import { get } from "../api/client";
import type { CallbackDelivery } from "../api/types";
import { Badge } from "../ui/Badge";
import { counted } from "../ui/format";

const STATES: Record<CallbackDelivery["state"], { word: string; tone: string }> = {
  pending: { word: "Being sent", tone: "blue" },
  delivered: { word: "Delivered", tone: "green" },
  given_up: { word: "Given up", tone: "red" },
  dismissed: { word: "Dismissed", tone: "grey" },
};

export function CallbackBadge({ callback }: { callback: CallbackDelivery }) {
  const { word, tone } = STATES[callback.state];
  const title = [counted(callback.attempts, "attempt"), callback.detail].filter(Boolean).join(". ");
  return (
    <Badge tone={tone} title={title}>
      {word}
    </Badge>
  );
}

/** It is owed once the run is archived, a moment after its end. */
export function useCallbackOf(request_id: string, isExpected: boolean) {
  return useQuery({
    queryKey: ["callbacks", "of", request_id],
    queryFn: async () =>
      (await get("/v1/callbacks", { query: { request_id, limit: 1 } })).callbacks[0] ?? null,
    enabled: isExpected,
    refetchInterval: ({ state: { data, dataUpdateCount } }) =>
      (data ? data.state === "pending" : dataUpdateCount < 10) && 2000,
  }).data;
}
