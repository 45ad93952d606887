import { Check, X } from "lucide-react";
import { useMay } from "../access/identity";
import { Button } from "../ui/Button";

export const FOR_APPROVERS = "Only an approver or an admin may answer.";

export function Verdicts({ onChoose }: { onChoose(verdict: boolean): void }) {
  const disabled = !useMay("approve");
  return (
    <div className="row">
      <Button look="small danger" icon={X} disabled={disabled} onClick={() => onChoose(false)}>
        Reject
      </Button>
      <Button look="small primary" icon={Check} disabled={disabled} onClick={() => onChoose(true)}>
        Approve
      </Button>
    </div>
  );
}
