const UNITS = [
  { name: "d", ms: 86_400_000 },
  { name: "h", ms: 3_600_000 },
  { name: "min", ms: 60_000 },
  { name: "s", ms: 1000 },
];

export function duration(ms: number): string {
  const unit = UNITS.find((it) => ms >= it.ms);
  return unit ? `${Number((ms / unit.ms).toPrecision(3))} ${unit.name}` : `${Math.round(ms)} ms`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function moment(time: string | number): string {
  return MOMENT.format(new Date(time));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** `timeout_ms` as "Timeout (ms)". */
export function humanize(name: string): string {
  const words = name.replace(/_ms$/, " (ms)").replace(/[_.]/g, " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function causeOf(run: { error_code?: string | null; failed_node?: string | null }): string {
  return [run.error_code, run.failed_node].filter(Boolean).join(" at ");
}

/** Request ids begin with the time, so it is their ends that tell them apart. */
export function shortId(id: string): string {
  return `…${id.slice(-8)}`;
}
