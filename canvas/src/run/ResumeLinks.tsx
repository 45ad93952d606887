import { StepForward } from "lucide-react";
import type { Trace } from "../api/types";
import { Link, to } from "../app/location";

export function ResumeLinks({ trace: { resumed_from, resumed_by } }: { trace: Trace }) {
  if (!resumed_from && !resumed_by) return null;
  return (
    <div className="banner" data-tone="blue">
      <StepForward size={15} />
      {resumed_from && (
        <span>
          This run resumes <Link href={to.replay(resumed_from)}>an earlier run</Link>, and reuses
          what that one finished.
        </span>
      )}
      {resumed_by && (
        <span>
          This run was resumed as <Link href={to.replay(resumed_by)}>a later run</Link>.
        </span>
      )}
    </div>
  );
}
