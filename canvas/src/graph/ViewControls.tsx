import { Panel, useReactFlow } from "@xyflow/react";
import { Maximize, Minus, Network, Orbit, Plus } from "lucide-react";
import type { Layout } from "../layout/positions";
import { IconButton } from "../ui/IconButton";
import { Segments } from "../ui/Segments";
import { useShortcuts } from "../ui/useShortcuts";
import { useCamera } from "./useCamera";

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
  const { fit } = useCamera();
  const [zoomIn, zoomOut] = [() => view.zoomIn(), () => view.zoomOut()];
  useShortcuts({ "+": zoomIn, "=": zoomIn, "-": zoomOut, f: fit });

  const arrange = (chosen: Layout) => {
    onLayout(chosen);
    fit();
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
