/** Each status has its own icon and word, so that none is told by colour alone. */

import {
  Ban,
  Check,
  CircleDashed,
  Contrast,
  CornerDownRight,
  LoaderCircle,
  type LucideIcon,
  OctagonX,
  RotateCw,
  SkipForward,
  TimerOff,
  X,
} from "lucide-react";
import type { NodeStatus, RunStatus } from "../api/types";

export type Status = NodeStatus | RunStatus | "retrying";

export const STATUSES: Record<Status, { word: string; icon: LucideIcon; tone: string }> = {
  pending: { word: "Pending", icon: CircleDashed, tone: "grey" },
  running: { word: "Running", icon: LoaderCircle, tone: "blue" },
  retrying: { word: "Retrying", icon: RotateCw, tone: "violet" },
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
    <span className="badge" data-tone={tone}>
      <StatusIcon status={status} />
      {note ? `${word} · ${note}` : word}
    </span>
  );
}
