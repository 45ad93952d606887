import "@xyflow/react/base.css";
import {
  Background,
  type EdgeChange,
  MiniMap,
  type NodeChange,
  ReactFlow,
  SelectionMode,
  useViewportStore,
} from "@xyflow/react";
import { type ReactNode, useLayoutEffect, useMemo, useRef, useState } from "react";
import type { Definition, Point } from "../flow/definition";
import type { Selection } from "../flow/edits";
import type { NodeTypes } from "../flow/nodeTypes";
import type { Outlet } from "../flow/rules";
import { graphOf } from "../layout/graph";
import { positionsOf } from "../layout/positions";
import { EdgeView } from "./EdgeView";
import { Elements } from "./elements";
import { BoardContext, createBoard, type Marks } from "./marks";
import { NodeView } from "./NodeView";
import { FIT } from "./useCamera";
import { useDrawing } from "./useDrawing";
import "./graph.css";

interface Props {
  definition: Definition;
  types: NodeTypes;
  marks: Marks;
  selection: Selection;
  onSelect(selection: Selection): void;
  /** Without this, the graph is read-only. */
  editing?: {
    onMove(to: ReadonlyMap<string, Point>): void;
    onConnect(outlet: Outlet, to: string): void;
  };
  children?: ReactNode;
}

const NODE_VIEWS = { node: NodeView };
const EDGE_VIEWS = { edge: EdgeView };
const ADDS_TO_SELECTION = ["Meta", "Control", "Shift"];
const GRID: [number, number] = [8, 8];
const NO_DRAG = new Map<string, Point>();
const LARGE = 30;
/** Below this zoom, text is too small to read and is not drawn. */
const FAR = 0.3;

/** Draws a flow. It must stand inside a `ReactFlowProvider`. */
export function GraphCanvas(props: Props) {
  const { definition, types, marks, selection, editing } = props;
  const [board] = useState(() => createBoard(marks));
  useLayoutEffect(() => board.setState(marks), [board, marks]);

  const [dragged, setDragged] = useState(NO_DRAG);
  const elements = useMemo(() => new Elements(types), [types]);
  const graph = useMemo(() => graphOf(definition, types), [definition, types]);
  const resting = useMemo(() => positionsOf(graph), [graph]);
  const [nodes, edges] = useMemo(() => {
    const positions = new Map([...resting, ...dragged]);
    return [
      elements.nodesOf(graph, positions, selection),
      elements.edgesOf(graph, positions, selection),
    ];
  }, [elements, graph, resting, dragged, selection]);

  const select = useSelectionChanges(selection, props.onSelect);
  const drawing = useDrawing(graph, types, board, editing?.onConnect);
  const isFar = useViewportStore(({ transform }) => transform[2] < FAR);

  const move = (changes: NodeChange[]) => {
    const moves = changes.filter((change) => change.type === "position");
    if (moves.length === 0) return;
    const to = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
    const isOver = !moves.some(({ dragging }) => dragging);
    setDragged(isOver ? NO_DRAG : to);
    if (isOver) editing?.onMove(to);
  };

  return (
    <BoardContext value={board}>
      <ReactFlow
        className={`graph${editing ? " editable" : ""}${isFar ? " far" : ""}`}
        aria-label="Flow graph"
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_VIEWS}
        edgeTypes={EDGE_VIEWS}
        onNodesChange={(changes) => {
          select("nodes", changes.toArray());
          move(changes.toArray());
        }}
        onEdgesChange={(changes) => select("connections", changes.toArray())}
        {...drawing}
        nodesDraggable={Boolean(editing)}
        nodesConnectable={Boolean(editing)}
        connectOnClick={false}
        edgesFocusable={false} // The keyboard reaches them through the panel of either end.
        deleteKeyCode={null}
        panActivationKeyCode={null}
        multiSelectionKeyCode={editing ? ADDS_TO_SELECTION : null}
        selectionMode={SelectionMode.Partial}
        snapToGrid
        snapGrid={GRID}
        panOnScroll
        zoomOnDoubleClick={false}
        minZoom={0.04}
        maxZoom={2}
        fitView
        fitViewOptions={FIT}
      >
        {!isFar && <Background gap={24} size={1.5} />}
        {nodes.length > LARGE && <MiniMap position="top-right" pannable zoomable />}
        {props.children}
      </ReactFlow>
    </BoardContext>
  );
}

/** One click reports on nodes and then on edges, before React has rendered the first report. */
function useSelectionChanges(selection: Selection, onSelect: (selection: Selection) => void) {
  const latest = useRef(selection);
  useLayoutEffect(() => {
    latest.current = selection;
  }, [selection]);

  return (part: keyof Selection, changes: (NodeChange | EdgeChange)[]) => {
    const toggles = changes.filter((change) => change.type === "select");
    if (toggles.length === 0) return;
    const members = new Set<string | number>(latest.current[part]);
    for (const { id, selected } of toggles) {
      members[selected ? "add" : "delete"](part === "nodes" ? id : Number(id));
    }
    latest.current = { ...latest.current, [part]: members };
    onSelect(latest.current);
  };
}
