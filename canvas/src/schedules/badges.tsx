import type { Firing, Schedule } from "../api/types";
import { Badge } from "../ui/Badge";
import { humanize } from "../ui/format";
import { StatusBadge } from "../ui/status";

const TONES: Record<Firing["outcome"], string> = {
  waiting: "blue",
  starting: "blue",
  started: "blue",
  skipped: "grey",
  missed: "amber",
  refused: "red",
};

/** Its run's status, if it started one. */
export function FiringBadge({ firing: { outcome, status, detail } }: { firing: Firing }) {
  if (status) return <StatusBadge status={status} />;
  return (
    <Badge tone={TONES[outcome]} title={detail ?? undefined}>
      {humanize(outcome)}
    </Badge>
  );
}

export function ScheduleBadges({ schedule: { paused, problem } }: { schedule: Schedule }) {
  return (
    <>
      {paused && <Badge tone="amber">Paused</Badge>}
      {problem && (
        <Badge tone="red" title={problem.detail}>
          {problem.code === "not_applied" ? "Not applied" : "Cannot start"}
        </Badge>
      )}
    </>
  );
}
