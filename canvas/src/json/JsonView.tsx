import { useMemo, useState } from "react";
import { CopyButton } from "../ui/CopyButton";
import { prettyJson } from "./text";
import type { Json } from "./value";
import "./json.css";

const SHOWN_CHARS = 20_000;
const TOKEN = /("(?:[^"\\]|\\.)*(?:":?|$)|[\w.+-]+)/;

export function JsonView({ value, label }: { value: unknown; label: string }) {
  const text = useMemo(() => prettyJson((value ?? null) as Json), [value]);
  const [isWhole, setWhole] = useState(false);
  return (
    <figure className="json" aria-label={label}>
      <pre>{isWhole ? text : highlighted(text.slice(0, SHOWN_CHARS))}</pre>
      <CopyButton text={text} label={`Copy ${label.toLowerCase()}`} />
      {text.length > SHOWN_CHARS && !isWhole && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show all {text.length.toLocaleString()} characters
        </button>
      )}
    </figure>
  );
}

function highlighted(text: string) {
  return text.split(TOKEN).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const kind = piece.endsWith(":") ? "key" : piece.startsWith('"') ? "text" : "scalar";
    return (
      <span key={index} className={`json-${kind}`}>
        {piece}
      </span>
    );
  });
}
