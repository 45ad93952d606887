import type { ReactNode } from "react";

interface Props<T> {
  label: string;
  options: readonly (readonly [T, ReactNode])[];
  value: T | undefined;
  onChange(value: T): void;
}

export function Segments<T extends string | number>({ label, options, value, onChange }: Props<T>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {options.map(([option, face]) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {face}
        </button>
      ))}
    </fieldset>
  );
}
