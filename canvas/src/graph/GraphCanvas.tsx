import "@xyflow/react/base.css";
import {
  Background,
  MiniMap,
  type NodeChange,
  ReactFlow,
  SelectionMode,
  useViewportStore,
} from "@xyflow/react";
import { type ReactNode, useCallback, useLayoutEffect, useMemo, useState } from "react";
import type { Definition, Point } from "../flow/definition";
import { type Selection, selecting } from "../flow/edits";
import type { NodeTypes } from "../flow/nodeTypes";
import type { Outlet } from "../flow/rules";
import { graphOf } from "../layout/graph";
import { positionsOf } from "../layout/positions";
import { EdgeView } from "./EdgeView";
import { Elements, type NodeElement } from "./elements";
import { BoardContext, createBoard, type Marks } from "./marks";
import { NodeView } from "./NodeView";
import { Overview } from "./Overview";
import { FIT, useCamera } from "./useCamera";
import { useDrawing } from "./useDrawing";
import { useSelectionChanges } from "./useSelectionChanges";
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

/** A flow of more nodes than this has only those in view drawn, or below FAR its overview. */
const LARGE = 60;
const FAR = 0.25;

/** React Flow still needs to know where a node is, to bring it into view. */
const hidden = (node: NodeElement) => ({ ...node, hidden: true });

/** Draws a flow. It must stand inside a `ReactFlowProvider`. */
export function GraphCanvas(props: Props) {
  const { definition, types, marks, selection, onSelect, editing } = props;
  const [board] = useState(() => createBoard(marks));
  useLayoutEffect(() => board.setState(marks), [board, marks]);

  const [dragged, setDragged] = useState(NO_DRAG);
  const elements = useMemo(() => new Elements(types), [types]);
  const graph = useMemo(() => graphOf(definition, types), [definition, types]);
  const resting = useMemo(() => positionsOf(graph), [graph]);
  const isLarge = graph.boxes.size > LARGE;
  const [isFitted, setFitted] = useState(false);
  const isFar = useViewportStore(({ transform }) => isLarge && (!isFitted || transform[2] < FAR));
  const [nodes, edges] = useMemo(() => {
    if (isFar) return [elements.nodesOf(graph, resting, selection).map(hidden), []];
    const positions = new Map([...resting, ...dragged]);
    return [
      elements.nodesOf(graph, positions, selection),
      elements.edgesOf(graph, positions, selection),
    ];
  }, [elements, graph, resting, dragged, selection, isFar]);

  const select = useSelectionChanges(selection, onSelect);
  const drawing = useDrawing(graph, types, board, editing?.onConnect);
  const [isMoving, setMoving] = useState(false);
  const { reveal } = useCamera();
  const pick = useCallback(
    (id: string) => {
      onSelect(selecting([id]));
      reveal([id]);
    },
    [onSelect, reveal],
  );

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
        className={`graph${editing ? " editable" : ""}${isLarge && isMoving ? " moving" : ""}`}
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
        onMoveStart={() => setMoving(true)}
        onMoveEnd={() => setMoving(false)}
        onlyRenderVisibleElements={isLarge}
        onInit={async (view) => {
          await view.fitView(FIT);
          setFitted(true);
          reveal([...selection.nodes]);
        }}
        minZoom={0.01}
        maxZoom={2}
        fitView
        fitViewOptions={FIT}
      >
        {isFar && isFitted && (
          <Overview {...{ graph, marks, selection }} positions={resting} onPick={pick} />
        )}
        {/* Painting the dots is half the cost of each frame of a pan. */}
        {!isLarge && <Background gap={24} size={1.5} />}
        {isLarge && !isFar && <MiniMap position="top-right" pannable zoomable />}
        {props.children}
      </ReactFlow>
    </BoardContext>
  );
}
