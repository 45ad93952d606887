import { type FitViewOptions, Panel, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Network, Orbit, Plus } from "lucide-react";
import type { Layout } from "../layout/positions";
import { IconButton } from "../ui/IconButton";
import { Segments } from "../ui/Segments";
import { useShortcuts } from "../ui/useShortcuts";

export const FIT: FitViewOptions = { maxZoom: 1, padding: { x: "48px", y: "76px" } };

const LAYOUTS = [
  [
    "layered",
    <>
      <Network size={13} /> Layered
    </>,
  ],
  [
    "force",
    <>
      <Orbit size={13} /> Force
    </>,
  ],
] as const;

interface Props {
  /** Undefined where the nodes were placed by hand. */
  layout: Layout | undefined;
  onLayout(layout: Layout): void;
}

export function ViewControls({ layout, onLayout }: Props) {
  const view = useReactFlow();
  const [zoomIn, zoomOut, fit] = [
    () => view.zoomIn(),
    () => view.zoomOut(),
    () => view.fitView(FIT),
  ];
  useShortcuts({ "+": zoomIn, "=": zoomIn, "-": zoomOut, f: fit });

  const arrange = (chosen: Layout) => {
    onLayout(chosen);
    requestAnimationFrame(fit);
  };
  return (
    <Panel position="top-left" className="floating">
      <Segments label="Layout" options={LAYOUTS} value={layout} onChange={arrange} />
      <span className="divider" />
      <IconButton icon={Minus} label="Zoom out" onClick={zoomOut} />
      <IconButton icon={Plus} label="Zoom in" onClick={zoomIn} />
      <IconButton icon={Maximize} label="Fit to view" onClick={fit} />
    </Panel>
  );
}

/** Gives a function that brings nodes into view, unless they can be read there already. */
export function useReveal(): (ids: readonly string[]) => void {
  const view = useReactFlow();
  return (ids) => {
    const nodes = ids.flatMap((id) => view.getNode(id) ?? []);
    const frame = document.querySelector(".graph")?.getBoundingClientRect();
    const isSeen = ({ position }: (typeof nodes)[number]) => {
      const { x, y } = view.flowToScreenPosition(position);
      return (
        frame && x > frame.left && x < frame.right - 120 && y > frame.top && y < frame.bottom - 60
      );
    };
    if (view.getZoom() >= 0.5 && nodes.every(isSeen)) return;
    if (nodes.length) void view.fitView({ ...FIT, nodes, duration: 250 });
  };
}
