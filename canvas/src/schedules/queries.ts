import { queryOptions } from "@tanstack/react-query";
import { get } from "../api/client";
import { queryClient } from "../api/queries";

const refetchInterval = 3000;

export const schedulesQuery = queryOptions({
  queryKey: ["schedules"],
  queryFn: async () => (await get("/v1/schedules")).schedules,
  refetchInterval,
});

export const scheduleQuery = (schedule: string) =>
  queryOptions({
    queryKey: ["schedules", schedule],
    queryFn: async () => {
      const options = { path: { schedule } };
      const [settings, { firings }] = await Promise.all([
        get("/v1/schedules/{schedule}", options),
        get("/v1/schedules/{schedule}/firings", options),
      ]);
      return { ...settings, firings };
    },
    refetchInterval,
    gcTime: 0,
  });

export function refreshSchedules(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["schedules"] });
}
