/** Each status has its own icon and word, so that none is told by colour alone. */

import {
  Ban,
  Check,
  CircleDashed,
  CircleHelp,
  Contrast,
  CornerDownRight,
  Hourglass,
  LoaderCircle,
  type LucideIcon,
  OctagonX,
  RotateCw,
  SkipForward,
  TimerOff,
  TriangleAlert,
  Undo2,
  X,
} from "lucide-react";
import type { NodeStatus, RunStatus, Undoing } from "../api/types";
import { Badge } from "./Badge";

export type Status = NodeStatus | RunStatus | "retrying" | "waiting";

export const STATUSES: Record<Status, { word: string; icon: LucideIcon; tone: string }> = {
  pending: { word: "Pending", icon: CircleDashed, tone: "grey" },
  running: { word: "Running", icon: LoaderCircle, tone: "blue" },
  retrying: { word: "Retrying", icon: RotateCw, tone: "violet" },
  waiting: { word: "Waiting", icon: Hourglass, tone: "blue" },
  ok: { word: "OK", icon: Check, tone: "green" },
  fallback: { word: "Fallback", icon: CornerDownRight, tone: "amber" },
  partial: { word: "Partial", icon: Contrast, tone: "amber" },
  skipped: { word: "Skipped", icon: SkipForward, tone: "grey" },
  error: { word: "Error", icon: X, tone: "red" },
  failed: { word: "Failed", icon: X, tone: "red" },
  cancelled: { word: "Cancelled", icon: Ban, tone: "grey" },
  terminated: { word: "Terminated", icon: OctagonX, tone: "red" },
  timed_out: { word: "Timed out", icon: TimerOff, tone: "red" },
};

export function StatusIcon({ status, size = 12 }: { status: Status; size?: number }) {
  const { icon: Icon } = STATUSES[status];
  const isBusy = status === "running" || status === "retrying";
  return <Icon size={size} strokeWidth={2.6} className={isBusy ? "spinning" : undefined} />;
}

export function StatusBadge({ status, note }: { status: Status; note?: string }) {
  const { word, tone } = STATUSES[status];
  return (
    <Badge tone={tone}>
      <StatusIcon status={status} />
      {note ? `${word} · ${note}` : word}
    </Badge>
  );
}

const UNDOINGS: Record<Undoing, { word: string; icon: LucideIcon; tone: string }> = {
  running: { word: "Undoing", icon: LoaderCircle, tone: "blue" },
  ok: { word: "Undone", icon: Undo2, tone: "teal" },
  failed: { word: "Undo failed", icon: TriangleAlert, tone: "red" },
  unknown: { word: "Maybe not undone", icon: CircleHelp, tone: "amber" },
};

export function UndoingBadge({ status }: { status: Undoing }) {
  const { word, icon: Icon, tone } = UNDOINGS[status];
  return (
    <Badge tone={tone}>
      <Icon size={12} strokeWidth={2.6} className={status === "running" ? "spinning" : undefined} />
      {word}
    </Badge>
  );
}
