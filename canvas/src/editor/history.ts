/** Undo and redo, over immutable values. */

export interface History<T> {
  past: readonly T[];
  present: T;
  future: readonly T[];
  /** Changes with the same topic, in quick succession, are undone together. */
  last?: { topic: string; at: number };
}

const DEPTH = 200;
const PAUSE_MS = 1500;

export function startHistory<T>(present: T): History<T> {
  return { past: [], present, future: [] };
}

export function record<T>(history: History<T>, present: T, topic?: string, at = Date.now()) {
  const { last } = history;
  const continues = last !== undefined && last.topic === topic && at - last.at < PAUSE_MS;
  const past = continues ? history.past : [...history.past, history.present].slice(-DEPTH);
  return { past, present, future: [], last: topic === undefined ? undefined : { topic, at } };
}

export function undo<T>(history: History<T>): History<T> {
  const { past, present, future } = history;
  const previous = past.at(-1);
  if (previous === undefined) return history;
  return { past: past.slice(0, -1), present: previous, future: [present, ...future] };
}

export function redo<T>(history: History<T>): History<T> {
  const [next, ...future] = history.future;
  if (next === undefined) return history;
  return { past: [...history.past, history.present], present: next, future };
}
