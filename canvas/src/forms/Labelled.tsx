import { type ReactNode, useId } from "react";
import { Sentence } from "../ui/Sentence";
import "./forms.css";

interface Props {
  label: string;
  help?: string;
  error?: string;
  /** A word at the end of the label's line. */
  aside?: string;
  isRequired?: boolean;
  children(control: { id: string; "aria-describedby": string; "aria-invalid": boolean }): ReactNode;
}

export function Labelled({ label, help, error, aside, isRequired, children }: Props) {
  const id = useId();
  const hint = error ?? help;
  return (
    <div className="field">
      <div className="field-head">
        <label htmlFor={id}>{label}</label>
        <span>{aside ?? (isRequired && "required")}</span>
      </div>
      {children({ id, "aria-describedby": `${id}-help`, "aria-invalid": error !== undefined })}
      {hint && (
        <p id={`${id}-help`} className={error ? "help error" : "help"}>
          <Sentence>{hint}</Sentence>
        </p>
      )}
    </div>
  );
}
