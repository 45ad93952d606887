import { Repeat, RotateCw, Undo2 } from "lucide-react";
import type { Tally, Undoing } from "../api/types";
import type { FlowNode } from "../flow/definition";
import { isUndoable } from "../flow/summary";
import { Badge } from "../ui/Badge";
import { UndoingBadge } from "../ui/status";

export interface Footnoted {
  tries?: number;
  items?: Tally | null;
  undoing?: Undoing;
}

/** What a node shows along its lower edge. */
export function Footnotes({ node, mark }: { node: FlowNode; mark: Footnoted }) {
  const { tries = 0, items, undoing } = mark;
  return (
    <>
      {isUndoable(node) && (
        <span className="undoable" role="img" aria-label="Can be undone" title="Can be undone">
          <Undo2 size={13} />
        </span>
      )}
      {(tries > 1 || items) && (
        <div className="footnote">
          {items ? (
            <Badge tone={items.failed ? "amber" : "grey"}>
              <Repeat size={11} strokeWidth={2.6} />
              {tallyOf(items)}
            </Badge>
          ) : (
            <Badge tone="violet">
              <RotateCw size={11} strokeWidth={2.6} />
              {tries} tries
            </Badge>
          )}
        </div>
      )}
      {undoing && (
        <div className="footnote left">
          <UndoingBadge status={undoing} />
        </div>
      )}
    </>
  );
}

export function tallyOf({ total, ok = 0, failed = 0 }: Tally): string {
  const done = `${ok.toLocaleString()} of ${total.toLocaleString()}`;
  return failed ? `${done} · ${failed.toLocaleString()} failed` : done;
}
