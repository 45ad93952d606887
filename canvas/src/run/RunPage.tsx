import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { SearchX, WifiOff } from "lucide-react";
import { useMemo, useState } from "react";
import { hasStatus } from "../api/client";
import { catalogQuery } from "../api/queries";
import type { Trace } from "../api/types";
import { Link, to, useAddressQuery } from "../app/location";
import { type Definition, positionOf } from "../flow/definition";
import { NOTHING, selecting } from "../flow/edits";
import type { NodeTypes } from "../flow/nodeTypes";
import { GraphCanvas } from "../graph/GraphCanvas";
import { useCamera } from "../graph/useCamera";
import { ViewControls } from "../graph/ViewControls";
import { arranged, type Layout } from "../layout/positions";
import { asSheet, JOBS_IN_A_ROW } from "../layout/sheet";
import { WaitBanners } from "../signals/WaitBanners";
import { Empty, Loaded } from "../ui/states";
import { useShortcuts } from "../ui/useShortcuts";
import { kindOfRun } from "./lineage";
import { NodeReport } from "./NodeReport";
import { overlayOf } from "./overlay";
import { ParentLink } from "./ParentLink";
import { PlaybackBar } from "./PlaybackBar";
import { ResumeLinks } from "./ResumeLinks";
import { type Mode, RunHeader } from "./RunHeader";
import { RunReport } from "./RunReport";
import { nodesAfter, timelineOf } from "./timeline";
import { usePlayback } from "./usePlayback";
import { overlayQuery, useLiveTrace } from "./useRun";
import { Waterfall } from "./Waterfall";
import "./run.css";

export function RunPage({ id, mode }: { id: string; mode: Mode }) {
  const catalog = useQuery(catalogQuery);
  const overlay = useQuery(overlayQuery(id));
  if (hasStatus(overlay.error, 404) || hasStatus(overlay.error, 422)) {
    return (
      <Empty icon={SearchX} title="No run has that request id">
        <code>{id}</code>
        <Link href={to.page("runs")}>Look through the runs</Link>
      </Empty>
    );
  }
  return (
    <Loaded query={overlay} what="the run">
      {({ trace, definition }) => (
        <Loaded query={catalog} what="the node types">
          {(types) => (
            <ReactFlowProvider>
              <RunView first={trace} definition={definition} types={types} mode={mode} />
            </ReactFlowProvider>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

interface Props {
  first: Trace;
  definition: Definition;
  types: NodeTypes;
  mode: Mode;
}

function RunView({ first, definition, types, mode }: Props) {
  const { trace, isConnected } = useLiveTrace(first);
  const timeline = useMemo(() => timelineOf(trace, definition), [trace, definition]);
  const playback = usePlayback(timeline.steps.length);
  const nodes = useMemo(() => nodesAfter(timeline, playback.step), [timeline, playback.step]);
  const marks = useMemo(() => overlayOf(definition, trace, nodes), [definition, trace, nodes]);

  const [layout, setLayout] = useState<Layout | undefined>(
    definition.nodes.some(positionOf) ? undefined : "layered",
  );
  const isSheet = kindOfRun(trace.flow) !== "flow" && definition.nodes.length > JOBS_IN_A_ROW + 1;
  const drawn = useMemo(() => {
    if (isSheet && layout === "layered") return asSheet(definition);
    return layout ? arranged(definition, types, layout) : definition;
  }, [definition, types, layout, isSheet]);

  const linked = useAddressQuery().get("node");
  const [selection, setSelection] = useState(linked ? selecting([linked]) : NOTHING);
  const selected = trace.nodes.find(({ node_id }) => selection.nodes.has(node_id));
  const { reveal } = useCamera();
  const select = (id: string) => {
    setSelection(selecting([id]));
    reveal([id]);
  };
  const deselect = () => setSelection(NOTHING);
  useShortcuts({ escape: deselect });

  return (
    <>
      <RunHeader trace={trace} definition={definition} mode={mode} />
      <ParentLink trace={trace} />
      <ResumeLinks trace={trace} />
      <WaitBanners trace={trace} definition={definition} isReplay={mode === "replay"} />
      {!isConnected && (
        <div className="banner" data-tone="amber" role="status">
          <WifiOff size={15} />
          The connection is lost. Reconnecting, to catch up with the run…
        </div>
      )}
      <div className="workspace">
        <div className="stage">
          <GraphCanvas
            definition={drawn}
            types={types}
            marks={marks}
            selection={selection}
            onSelect={setSelection}
          >
            <ViewControls layout={layout} onLayout={setLayout} />
            {trace.status !== "running" && <PlaybackBar playback={playback} timeline={timeline} />}
          </GraphCanvas>
        </div>
        <aside className="run-side" aria-label="The run">
          <Waterfall
            {...{ trace, definition, timeline, nodes }}
            step={playback.step}
            selected={selected?.node_id}
            onSelect={select}
          />
          <section className="panel report" aria-label="Details">
            {selected ? (
              <NodeReport
                key={selected.node_id}
                {...{ trace, definition, types }}
                node={selected}
                onSelect={select}
                onClose={deselect}
              />
            ) : (
              <RunReport trace={trace} onSelect={select} />
            )}
          </section>
        </aside>
      </div>
    </>
  );
}
