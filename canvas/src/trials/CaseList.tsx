import { Sentence } from "../ui/Sentence";
import { StatusIcon } from "../ui/status";
import type { TestResults } from "./types";

interface Props {
  results: TestResults;
  shown: number;
  onShow(index: number): void;
}

export function CaseList({ results: { cases, coverage }, shown, onShow }: Props) {
  const passed = cases.filter(({ faults }) => faults.length === 0).length;
  return (
    <section className="trial-list" aria-label="Cases">
      <p role="status">
        <strong>
          {passed} of {cases.length} passed
        </strong>
        <span className="muted">
          {` · ${coverage.taken} of ${coverage.total} branches taken`}
          {coverage.missed.length > 0 && `, but not ${coverage.missed.join(", ")}`}
        </span>
      </p>
      <ul>
        {cases.map(({ name, faults }, index) => (
          <li key={name} data-tone={faults.length ? "red" : "green"}>
            <button type="button" aria-pressed={index === shown} onClick={() => onShow(index)}>
              <StatusIcon status={faults.length ? "failed" : "ok"} />
              <span className="unseen">{faults.length ? "Failed:" : "Passed:"}</span>
              <span className="clipped">{name}</span>
            </button>
            {faults.map(({ line, message }) => (
              <p key={`${line} ${message}`}>
                <span className="muted">Line {line}:</span> <Sentence>{message}</Sentence>
              </p>
            ))}
          </li>
        ))}
      </ul>
    </section>
  );
}
