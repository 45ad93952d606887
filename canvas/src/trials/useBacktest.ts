import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { linesOf, request } from "../api/client";
import type { Definition } from "../flow/definition";
import { writeJson } from "../json/text";
import type { Backtest } from "./types";

/** The report so far. Closing the dialog ends the request, and so the back-test. */
export function useBacktest(name: string, definition: Definition, limit: number) {
  const [soFar, setSoFar] = useState<Backtest>();
  const body = writeJson(definition);
  const { data, error, refetch } = useQuery({
    queryKey: ["backtest", name, body, limit],
    queryFn: async ({ signal }) => {
      setSoFar(undefined);
      const options = { path: { name }, query: { limit }, body, signal };
      const response = await request("post", "/v1/flows/{name}/backtest", options);
      for await (const line of linesOf(response)) {
        const report: Backtest = JSON.parse(line);
        if (report.error) throw new Error(report.error);
        if (report.is_finished) return report;
        setSoFar(report);
      }
      throw new Error("The server stopped before the back-test ended.");
    },
    gcTime: 0,
    staleTime: Infinity,
    retry: false,
  });
  return { data: error ? undefined : (data ?? soFar), error, refetch };
}
