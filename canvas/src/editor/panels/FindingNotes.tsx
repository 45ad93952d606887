import { Note } from "../../ui/Note";
import type { Finding } from "../findings";

export function FindingNotes({ findings }: { findings: readonly Finding[] }) {
  if (findings.length === 0) return null;
  return (
    <div className="finding-notes">
      {findings.map(({ message, isWarning }) => (
        <Note key={message} tone={isWarning ? "amber" : "red"}>
          {message}
        </Note>
      ))}
    </div>
  );
}
