/** Reads a run. Nothing here can start or change one. */

import { queryOptions, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { checkSession } from "../access/identity";
import { get, urlOf } from "../api/client";
import type { NodeTrace, Trace } from "../api/types";
import { readDefinition } from "../flow/definition";
import { followRun } from "./follow";

export const overlayQuery = (request_id: string) =>
  queryOptions({
    queryKey: ["runs", request_id, "overlay"],
    queryFn: async () => {
      const overlay = await get("/v1/runs/{request_id}/overlay", { path: { request_id } });
      return { ...overlay, definition: readDefinition(overlay.definition) };
    },
    staleTime: Infinity,
    gcTime: 0,
  });

/** The trace, kept up to date for as long as the run goes on. */
export function useLiveTrace(first: Trace) {
  const [trace, onTrace] = useState(first);
  const [isConnected, setConnected] = useState(true);
  useEffect(() => {
    if (first.status !== "running") return;
    const url = urlOf("/v1/runs/{request_id}/events", { request_id: first.request_id });
    const onConnection = (isUp: boolean) => {
      setConnected(isUp);
      if (!isUp) checkSession();
    };
    return followRun(() => new EventSource(url), { onTrace, onConnection });
  }, [first]);
  return { trace, isConnected: isConnected || trace.status !== "running" };
}

/** It is read again when `stage` changes. */
export const runQuery = (request_id: string, stage: string) =>
  queryOptions({
    queryKey: ["runs", request_id, stage],
    queryFn: () => get("/v1/runs/{request_id}", { path: { request_id } }),
  });

export function useRunResult({ request_id, status }: Trace) {
  return useQuery(runQuery(request_id, status));
}

export function useNodeDetail({ request_id }: Trace, node: NodeTrace) {
  const { node_id, status, attempts, compensation } = node;
  return useQuery({
    queryKey: ["runs", request_id, "nodes", node_id, status, attempts?.length, compensation],
    queryFn: () => get("/v1/runs/{request_id}/nodes/{node_id}", { path: { request_id, node_id } }),
  });
}
