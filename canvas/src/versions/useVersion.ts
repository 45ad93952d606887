import { useQuery } from "@tanstack/react-query";
import { versionQuery } from "../api/queries";
import type { Definition } from "../flow/definition";

const BLANK: Definition = { nodes: [], connections: [] };

/** Version 0 is the blank page before the first. */
export function useVersion(name: string, version: number) {
  return useQuery({ ...versionQuery(name, version), initialData: version ? undefined : BLANK });
}
