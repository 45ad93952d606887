import { ReactFlowProvider } from "@xyflow/react";
import { useMemo } from "react";
import { useSession } from "../editor/sessions";
import type { Definition } from "../flow/definition";
import { NOTHING, selecting } from "../flow/edits";
import { GraphCanvas } from "../graph/GraphCanvas";
import type { Marks } from "../graph/marks";
import "./trials.css";

interface Props {
  definition: Definition;
  marks: Marks;
  selected: string | undefined;
  onSelect(id: string | undefined): void;
}

/** Read-only, and with a view of its own, since the editor's lies beneath it. */
export function DraftGraph({ definition, marks, selected, onSelect }: Props) {
  const selection = useMemo(() => (selected ? selecting([selected]) : NOTHING), [selected]);
  return (
    <ReactFlowProvider>
      <div className="stage">
        <GraphCanvas
          {...{ definition, marks, selection }}
          types={useSession().types}
          onSelect={({ nodes }) => onSelect([...nodes][0])}
        />
      </div>
    </ReactFlowProvider>
  );
}
