import { Panel, useReactFlow } from "@xyflow/react";
import { type DragEvent, useMemo, useState } from "react";
import { type Definition, type Point, positionOf } from "../flow/definition";
import { moveNodes } from "../flow/edits";
import type { Outlet } from "../flow/rules";
import { GraphCanvas } from "../graph/GraphCanvas";

import { ViewControls } from "../graph/ViewControls";
import { arranged, type Layout } from "../layout/positions";
import { CARD } from "../layout/shapes";
import { toast } from "../ui/toasts";
import { type Finding, marksOf } from "./findings";
import { DRAGGED_TYPE } from "./Palette";
import { useDefinition, useEditor, useSession } from "./sessions";

export function EditorCanvas({ findings }: { findings: readonly Finding[] }) {
  const session = useSession();
  const definition = useDefinition();
  const selection = useEditor((state) => state.selection);
  const marks = useMemo(
    () => marksOf(definition, findings, selection.nodes),
    [definition, findings, selection.nodes],
  );
  const view = useReactFlow();

  const [forced, setForced] = useState<Definition>();
  const isAutomatic = !definition.nodes.some(positionOf);
  const arrange = (layout: Layout) => {
    session.edit((it) => arranged(it, session.types, layout));
    setForced(session.definition);
  };

  const editing = {
    onMove: (to: ReadonlyMap<string, Point>) => session.redraw((it) => moveNodes(it, to)),
    onConnect: (outlet: Outlet, to: string) => {
      const refusal = session.connect(outlet, to);
      if (refusal) toast(refusal, "red");
    },
  };
  const drop = ({ dataTransfer, clientX, clientY }: DragEvent) => {
    const type = dataTransfer.getData(DRAGGED_TYPE);
    const { x, y } = view.screenToFlowPosition({ x: clientX, y: clientY });
    if (type) session.add(type, { x: x - CARD.width / 2, y: y - 32 });
  };
  const allowDrop = (event: DragEvent) => {
    if (event.dataTransfer.types.includes(DRAGGED_TYPE)) event.preventDefault();
  };

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the palette's buttons do the same
    <div className="stage" onDragOver={allowDrop} onDrop={drop}>
      <GraphCanvas
        {...{ definition, marks, selection, editing }}
        types={session.types}
        onSelect={session.select}
      >
        <ViewControls
          layout={isAutomatic ? "layered" : forced === definition ? "force" : undefined}
          onLayout={arrange}
        />
        {definition.connections.length === 0 && (
          <Panel position="bottom-center" className="floating hint">
            Drag nodes in from the palette. To connect two, drag from the dot under one to the
            other.
          </Panel>
        )}
      </GraphCanvas>
    </div>
  );
}
