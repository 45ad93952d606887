import { type InputHTMLAttributes, type TextareaHTMLAttributes, useState } from "react";
import { type Json, sameJson } from "../json/value";
import type { Notation } from "./typing";

type Without<T> = Omit<T, "value" | "onChange">;

interface TypedProps extends Without<TextareaHTMLAttributes<HTMLTextAreaElement>> {
  notation: Notation;
  value: Json | undefined;
  isOneLine?: boolean;
  onChange(value: Json | undefined): void;
}

/** Reports each keystroke as a value, yet keeps the text as it was typed. It grows with its text. */
export function TypedInput({ notation, value, isOneLine, onChange, ...rest }: TypedProps) {
  const [typed, setTyped] = useState<string>();
  const text =
    typed !== undefined && sameJson(notation.read(typed), value) ? typed : notation.show(value);
  return (
    <textarea
      rows={Math.min(text.split("\n").length, 14)}
      spellCheck={false}
      value={text}
      onKeyDown={(event) => isOneLine && event.key === "Enter" && event.preventDefault()}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(notation.read(target.value));
      }}
      {...rest}
    />
  );
}

interface NameProps extends Without<InputHTMLAttributes<HTMLInputElement>> {
  value: string;
  /** Says why a name cannot be taken. */
  refuse?(name: string): string | undefined;
  onChange(name: string): void;
}

/** For a name that other things follow. Half of one is another name, so it reports when done. */
export function NameInput({ value, refuse, onChange, ...rest }: NameProps) {
  const [typed, setTyped] = useState<string>();
  const isChanged = typed !== undefined && typed !== value;
  const refusal = isChanged ? refuse?.(typed) : undefined;
  const commit = () => {
    if (refusal) return;
    if (isChanged) onChange(typed);
    setTyped(undefined);
  };
  return (
    <>
      <input
        className="mono"
        spellCheck={false}
        {...rest}
        aria-invalid={refusal !== undefined}
        value={typed ?? value}
        onChange={({ target }) => setTyped(target.value)}
        onBlur={commit}
        onKeyDown={(event) => {
          if (event.key === "Escape") setTyped(undefined);
          if (event.key !== "Enter") return;
          event.preventDefault();
          commit();
        }}
      />
      {refusal && (
        <p className="help error" role="alert">
          {refusal}
        </p>
      )}
    </>
  );
}
