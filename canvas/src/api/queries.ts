/** What the app reads from the server, cached by TanStack Query. */

import { QueryClient, queryOptions } from "@tanstack/react-query";
import { type Definition, readDefinition } from "../flow/definition";
import { NodeTypes } from "../flow/nodeTypes";
import { withSource } from "../flow/sources";
import { writeJson } from "../json/text";
import { ApiError, get, hasStatus, send } from "./client";

export const queryClient = new QueryClient({
  defaultOptions: {
    queries: {
      networkMode: "always", // The server may be on this machine, with no network at all.
      retry: (failures, error) =>
        failures < 2 && !(error instanceof ApiError && error.details.status < 500),
      retryDelay: 400,
      structuralSharing: false, // It copies objects, which would reorder their keys.
    },
    mutations: { networkMode: "always" },
  },
});

export const catalogQuery = queryOptions({
  queryKey: ["catalog"],
  queryFn: async () => new NodeTypes(await get("/v1/catalog")),
  staleTime: Infinity,
});

export const flowsQuery = queryOptions({
  queryKey: ["flows"],
  queryFn: async () => (await get("/v1/flows", { query: { retired: true } })).flows,
});

/** Null for a flow that has never been published. */
export const flowQuery = (name: string) =>
  queryOptions({
    queryKey: ["flows", name],
    queryFn: async () => {
      try {
        const flow = await get("/v1/flows/{name}", { path: { name } });
        return { ...flow, definition: definitionOf(flow) };
      } catch (error) {
        if (hasStatus(error, 404)) return null;
        throw error;
      }
    },
    gcTime: 0,
  });

export const versionsQuery = (name: string) =>
  queryOptions({
    queryKey: ["flows", name, "versions"],
    queryFn: async () => (await get("/v1/flows/{name}/versions", { path: { name } })).versions,
  });

export const versionQuery = (name: string, version: number) =>
  queryOptions({
    queryKey: ["version", name, version],
    queryFn: async () => {
      const path = { name, version };
      return definitionOf(await get("/v1/flows/{name}/versions/{version}", { path }));
    },
    staleTime: Infinity,
  });

function definitionOf(version: { definition: unknown; source: string }): Definition {
  return withSource(readDefinition(version.definition), version.source);
}

export function refreshFlows(): Promise<void> {
  return queryClient.invalidateQueries({ queryKey: ["flows"] });
}

/** The server reads and writes all YAML, so that its rules exist once. */
export async function validate(source: string) {
  return (await send("post", "/v1/validate", { body: source })).data;
}

export const yamlQuery = (definition: Definition) => {
  const body = writeJson(definition);
  return queryOptions({
    queryKey: ["yaml", body],
    queryFn: async () => String((await send("post", "/v1/yaml", { body })).data),
    staleTime: Infinity,
    gcTime: 0,
  });
};
