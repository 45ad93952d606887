import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { validate } from "../api/queries";
import { writeJson } from "../json/text";
import { useSettled } from "../ui/useSettled";
import { findingsOf } from "./findings";
import { useDefinition } from "./sessions";

export type Check = ReturnType<typeof useFindings>;

/** The draft's problems. The server is asked whenever the editing pauses. */
export function useFindings() {
  const definition = useDefinition();
  const settled = useSettled(definition);
  const source = useMemo(() => writeJson(settled), [settled]);
  const { data, error, isFetching, refetch } = useQuery({
    queryKey: ["validation", source],
    queryFn: () => validate(source),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const findings = useMemo(() => findingsOf(definition, data), [definition, data]);
  return { findings, error, isChecking: isFetching || settled !== definition, again: refetch };
}
