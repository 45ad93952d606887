import { ViewportPortal } from "@xyflow/react";
import { memo, useMemo } from "react";
import type { Point } from "../flow/definition";
import type { Selection } from "../flow/edits";
import { groupBy } from "../flow/groupBy";
import type { Graph, Link } from "../layout/graph";
import { lanesOf, pathOf } from "../layout/lanes";
import { outlineOf } from "../layout/shapes";
import { type Marks, toneOf } from "./marks";

interface Props {
  graph: Graph;
  positions: ReadonlyMap<string, Point>;
  marks: Marks;
  selection: Selection;
  onPick(id: string): void;
}

/** A large flow from too far away to read: one picture, in place of thousands of elements. */
export const Overview = memo(function Overview({
  graph,
  positions,
  marks,
  selection,
  onPick,
}: Props) {
  const lanes = useMemo(() => lanesOf(graph, positions), [graph, positions]);
  const end = (id: string, anchor: Point) => {
    const { x = 0, y = 0 } = positions.get(id) ?? {};
    return { x: x + anchor.x, y: y + anchor.y };
  };
  const line = ({ index, connection, outlet, inlet }: Link) =>
    pathOf(end(connection.from, outlet), end(connection.to, inlet), lanes.get(index));

  return (
    <ViewportPortal>
      <svg className="overview" role="img" aria-label="The whole flow. Zoom in to reach its nodes.">
        {[...groupBy(graph.links, ({ index }) => marks.edges[index])].map(([mark, links]) => (
          <path key={String(mark)} className="edge" data-mark={mark} d={links.map(line).join("")} />
        ))}
        {[...graph.boxes].map(([id, { shape }]) => (
          // biome-ignore lint/a11y/noStaticElementInteractions: the keyboard zooms in instead
          <path
            key={id}
            className={selection.nodes.has(id) ? "block chosen" : "block"}
            data-tone={toneOf(marks.nodes.get(id) ?? {})}
            d={outlineOf(shape, positions.get(id))}
            onClick={() => onPick(id)}
          />
        ))}
      </svg>
    </ViewportPortal>
  );
});
