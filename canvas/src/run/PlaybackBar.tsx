import { Panel } from "@xyflow/react";
import { Pause, Play, StepBack, StepForward } from "lucide-react";
import type { CSSProperties } from "react";
import { duration } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { STATUSES } from "../ui/status";
import { useShortcuts } from "../ui/useShortcuts";
import { statusOf } from "./overlay";
import type { Timeline } from "./timeline";
import type { Playback } from "./usePlayback";

export function PlaybackBar({ playback, timeline }: { playback: Playback; timeline: Timeline }) {
  const { step, length, isPlaying, speed, seek, toggle, setSpeed } = playback;
  const [back, forward] = [() => seek(step - 1), () => seek(step + 1)];
  useShortcuts({
    " ": toggle,
    arrowleft: back,
    arrowright: forward,
    home: () => seek(0),
    end: () => seek(length),
  });

  const last = timeline.steps[step - 1];
  const caption = last
    ? `${duration(last.at)} · ${last.node.node_id}: ${STATUSES[statusOf(last.node)].word}`
    : "Before the start";
  return (
    <Panel
      position="bottom-center"
      className="floating playback"
      role="group"
      aria-label="Playback"
    >
      <IconButton icon={StepBack} label="Step back" disabled={step === 0} onClick={back} />
      <IconButton
        className="icon-button play"
        icon={isPlaying ? Pause : Play}
        label={isPlaying ? "Pause" : "Play"}
        onClick={toggle}
      />
      <IconButton
        icon={StepForward}
        label="Step forward"
        disabled={step === length}
        onClick={forward}
      />
      <input
        type="range"
        aria-label="Step"
        aria-valuetext={caption}
        style={{ "--played": `${(100 * step) / length}%` } as CSSProperties}
        max={length}
        value={step}
        onChange={({ target }) => seek(target.valueAsNumber)}
      />
      <span className="muted">
        {step}/{length}
      </span>
      <span className="caption clipped" aria-live={isPlaying ? "off" : "polite"}>
        {caption}
      </span>
      <button
        type="button"
        className="icon-button"
        aria-label={`Speed: ${speed} times`}
        onClick={() => setSpeed(speed < 4 ? speed * 2 : 1)}
      >
        {speed}×
      </button>
    </Panel>
  );
}
