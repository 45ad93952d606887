import { useEffect, useState } from "react";

export type Playback = ReturnType<typeof usePlayback>;

const STEP_MS = 600;
/** A long run plays faster, so that it takes no longer than this. */
const WHOLE_MS = 30_000;

/** A place among a run's steps. It rests at the end, and stays there as a live run grows. */
export function usePlayback(length: number) {
  const [held, hold] = useState<number>();
  const [wantsToPlay, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const step = Math.min(held ?? length, length);
  const isPlaying = wantsToPlay && step < length;

  useEffect(() => {
    if (!isPlaying) return;
    const pause = Math.min(STEP_MS, WHOLE_MS / length) / speed;
    const timer = setTimeout(() => hold(step + 1 < length ? step + 1 : undefined), pause);
    return () => clearTimeout(timer);
  }, [isPlaying, step, length, speed]);

  const seek = (to: number) => {
    setPlaying(false);
    hold(to < length ? Math.max(0, to) : undefined);
  };
  const toggle = () => {
    if (step === length) hold(0);
    setPlaying(!isPlaying);
  };
  return { step, length, isPlaying, speed, seek, toggle, setSpeed };
}
