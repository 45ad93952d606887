import type { Firing, Schedule } from "../api/types";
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
    <span className="badge" data-tone={TONES[outcome]} title={detail ?? undefined}>
      {humanize(outcome)}
    </span>
  );
}

export function ScheduleBadges({ schedule: { paused, problem } }: { schedule: Schedule }) {
  return (
    <>
      {paused && (
        <span className="badge" data-tone="amber">
          Paused
        </span>
      )}
      {problem && (
        <span className="badge" data-tone="red" title={problem.detail}>
          {problem.code === "not_applied" ? "Not applied" : "Cannot start"}
        </span>
      )}
    </>
  );
}
