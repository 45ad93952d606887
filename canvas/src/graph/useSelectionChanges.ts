import type { EdgeChange, NodeChange } from "@xyflow/react";
import { useLayoutEffect, useRef } from "react";
import type { Selection } from "../flow/edits";

/** One click reports on nodes and then on edges, before React has rendered the first report. */
export function useSelectionChanges(
  selection: Selection,
  onSelect: (selection: Selection) => void,
) {
  const latest = useRef(selection);
  useLayoutEffect(() => {
    latest.current = selection;
  }, [selection]);

  return (part: keyof Selection, changes: (NodeChange | EdgeChange)[]) => {
    const toggles = changes.filter((change) => change.type === "select");
    if (toggles.length === 0) return;
    const members = new Set<string | number>(latest.current[part]);
    for (const { id, selected } of toggles) {
      members[selected ? "add" : "delete"](part === "nodes" ? id : Number(id));
    }
    latest.current = { ...latest.current, [part]: members };
    onSelect(latest.current);
  };
}
