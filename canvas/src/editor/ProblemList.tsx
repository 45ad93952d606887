import {
  ChevronDown,
  ChevronUp,
  CircleAlert,
  CircleCheck,
  CloudOff,
  TriangleAlert,
} from "lucide-react";
import { selecting } from "../flow/edits";
import { useCamera } from "../graph/useCamera";
import { counted } from "../ui/format";
import { Sentence } from "../ui/Sentence";
import { useDefinition, useSession } from "./sessions";
import type { Check } from "./useFindings";

interface Props {
  check: Check;
  isOpen: boolean;
  onToggle(isOpen: boolean): void;
}

export function ProblemList({ check, isOpen, onToggle }: Props) {
  const session = useSession();
  const { nodes, connections } = useDefinition();
  const { reveal } = useCamera();
  const { icon: Icon, tone, text } = verdictOf(check);
  const Chevron = isOpen ? ChevronDown : ChevronUp;
  const show = (ids: readonly string[]) => {
    session.select(selecting(ids));
    reveal(ids);
  };
  return (
    <section className="problems" aria-label="Problems">
      <button
        type="button"
        data-tone={tone}
        aria-expanded={isOpen}
        onClick={() => onToggle(!isOpen)}
      >
        <Icon size={14} />
        <span aria-live="polite">{text}</span>
        <span className="spacer" />
        <span className="muted">
          {counted(nodes.length, "node")} · {counted(connections.length, "connection")}
        </span>
        <Chevron size={14} className="muted" />
      </button>
      {isOpen && (
        <ul>
          {check.findings.map(({ code, message, node_ids = [], isWarning }) => (
            <li key={message + node_ids}>
              <button
                type="button"
                data-tone={isWarning ? "amber" : "red"}
                onClick={() => show(node_ids)}
              >
                {isWarning ? <TriangleAlert size={14} /> : <CircleAlert size={14} />}
                <Sentence>{message}</Sentence>
                <span className="spacer" />
                <code className="muted">{code}</code>
              </button>
            </li>
          ))}
          {tone === "green" && (
            <li className="muted">The graph has no cycle, and the server would publish it.</li>
          )}
        </ul>
      )}
    </section>
  );
}

function verdictOf({ findings, error, isChecking }: Check) {
  const warnings = findings.filter(({ isWarning }) => isWarning).length;
  const problems = findings.length - warnings;
  const text = [problems && counted(problems, "problem"), warnings && counted(warnings, "warning")]
    .filter(Boolean)
    .join(", ");
  if (error) {
    return {
      icon: CloudOff,
      tone: "amber",
      text: `${text || "No cycle"}; not checked further. ${error.message}`,
    };
  }
  if (problems) return { icon: CircleAlert, tone: "red", text };
  if (warnings) return { icon: TriangleAlert, tone: "amber", text };
  if (isChecking) return { icon: CircleCheck, tone: "grey", text: "Checking…" };
  return { icon: CircleCheck, tone: "green", text: "No problems" };
}
