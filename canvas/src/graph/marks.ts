/** What is drawn over a graph: a run's path, or a draft's faults. Each node watches its own mark. */

import { createContext, use } from "react";
import { createStore, useStore } from "zustand";
import { useShallow } from "zustand/react/shallow";
import { STATUSES, type Status } from "../ui/status";
import type { Footnoted } from "./Footnotes";

export interface NodeMark extends Footnoted {
  status?: Status;
  note?: string;
  /** The port that a router took. */
  port?: string;
  fault?: "cycle" | "problem" | "warning";
  faults?: number;
}

export type EdgeMark = "waiting" | "flowing" | "taken" | "untaken" | "failed" | "cycle" | undefined;

export interface Marks {
  nodes: ReadonlyMap<string, NodeMark>;
  /** In the order of the connections. */
  edges: readonly EdgeMark[];
}

interface Board extends Marks {
  /** Set while a connection is being drawn. */
  refuses?(nodeId: string): boolean;
}

export const createBoard = (marks: Marks) => createStore<Board>(() => marks);
export const BoardContext = createContext(createBoard({ nodes: new Map(), edges: [] }));

export function useNodeMark(id: string) {
  const select = ({ nodes, refuses }: Board) => ({ ...nodes.get(id), refuses: refuses?.(id) });
  return useStore(use(BoardContext), useShallow(select));
}

export function useEdgeMark(index: number): EdgeMark {
  return useStore(use(BoardContext), ({ edges }) => edges[index]);
}

export function toneOf({ status, fault }: NodeMark): string | undefined {
  if (fault) return fault === "warning" ? "amber" : "red";
  return status && STATUSES[status].tone;
}
