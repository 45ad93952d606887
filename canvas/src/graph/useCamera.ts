import { type FitViewOptions, type Rect, useReactFlow, useReactFlowStoreApi } from "@xyflow/react";
import { useMemo } from "react";

export const FIT: Omit<FitViewOptions, "nodes"> = {
  maxZoom: 1,
  includeHiddenNodes: true,
  padding: { x: "48px", y: "76px" },
};

const READABLE_ZOOM = 0.5;

/** Moves the view. It waits for the next frame, so that it can follow the edit that calls for it. */
export function useCamera() {
  const view = useReactFlow();
  const { optionsStore } = useReactFlowStoreApi();
  return useMemo(() => {
    /** The part of the graph that is on the screen. */
    const visible = (): Rect => {
      const { x, y, zoom } = view.getViewport();
      const { clientWidth = 0, clientHeight = 0 } = optionsStore.getState().domNode ?? {};
      return { x: -x / zoom, y: -y / zoom, width: clientWidth / zoom, height: clientHeight / zoom };
    };
    const show = (ids: readonly string[]) => {
      const nodes = ids.flatMap((id) => view.getNode(id) ?? []);
      if (nodes.length === 0) return;
      const isSeen = contains(visible(), view.getNodesBounds(nodes));
      const isReadable = view.getZoom() >= READABLE_ZOOM;
      // Gliding in from afar would draw every node on the way.
      if (!isSeen || !isReadable)
        void view.fitView({ ...FIT, nodes, duration: isReadable ? 250 : 0 });
    };
    return {
      visible,
      fit: () => void requestAnimationFrame(() => view.fitView(FIT)),
      /** Unless the nodes can be read where they are. */
      reveal: (ids: readonly string[]) => void requestAnimationFrame(() => show(ids)),
    };
  }, [view, optionsStore]);
}

function contains(outer: Rect, inner: Rect): boolean {
  const [right, bottom] = [inner.x + inner.width, inner.y + inner.height];
  const fitsAcross = outer.x <= inner.x && right <= outer.x + outer.width;
  return fitsAcross && outer.y <= inner.y && bottom <= outer.y + outer.height;
}
