import { useQuery } from "@tanstack/react-query";
import { Equal } from "lucide-react";
import { useMemo } from "react";
import { yamlQuery } from "../api/queries";
import type { Definition } from "../flow/definition";
import { withoutPositions } from "../flow/edits";
import { Badge } from "../ui/Badge";
import { counted } from "../ui/format";
import { Empty, Loaded } from "../ui/states";
import { diffLines, nodeChanges } from "./changes";
import "./versions.css";

const TONES = { added: "green", removed: "red", changed: "amber", moved: "grey" };
const SIGNS = { added: "+", removed: "−", same: "", gap: "⋯" };

/** Positions would drown the lines that matter, so moves are only counted. */
export function Diff({ before, after }: { before: Definition; after: Definition }) {
  const old = useQuery(yamlQuery(withoutPositions(before)));
  const current = useQuery(yamlQuery(withoutPositions(after)));
  const changes = Object.entries(nodeChanges(before, after)).filter(([, ids]) => ids.length);
  return (
    <>
      {changes.length > 0 && (
        <p className="changes">
          {changes.map(([kind, ids]) => (
            <Badge key={kind} tone={TONES[kind as keyof typeof TONES]}>
              {ids.length > 3 ? counted(ids.length, "node") : ids.join(", ")} {kind}
            </Badge>
          ))}
        </p>
      )}
      <Loaded query={old} what="the changes">
        {(oldText) => (
          <Loaded query={current} what="the changes">
            {(text) => <Lines before={before.nodes.length ? oldText : ""} after={text} />}
          </Loaded>
        )}
      </Loaded>
    </>
  );
}

function Lines({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => diffLines(before, after), [before, after]);
  if (lines.length === 0) {
    return (
      <Empty icon={Equal} title="No differences">
        Positions and comments are not compared.
      </Empty>
    );
  }
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section className="diff mono" aria-label="Changes" tabIndex={0}>
      {lines.map((line, index) => (
        <div key={index} className={line.kind}>
          <span>{line.before}</span>
          <span>{line.after}</span>
          <b>{SIGNS[line.kind]}</b>
          <code>{line.text}</code>
        </div>
      ))}
    </section>
  );
}
