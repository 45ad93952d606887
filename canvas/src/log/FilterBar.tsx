import { useQuery } from "@tanstack/react-query";
import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { flowsQuery } from "../api/queries";
import { Labelled } from "../forms/Labelled";
import { Button } from "../ui/Button";
import { type Filter, toInstant, toLocalTime } from "./filters";

interface Props {
  filters: readonly Filter[];
  chosen: Record<string, string>;
  onChange(chosen: Record<string, string>): void;
}

export function FilterBar({ filters, chosen, onChange }: Props) {
  const [showsAll, showAll] = useState(filters.some((it) => !it.isCommon && it.name in chosen));
  const set = (name: string, value: string) => {
    const { [name]: _, ...others } = chosen;
    onChange(value ? { ...others, [name]: value } : others);
  };
  return (
    <search className="filters">
      {filters
        .filter(({ isCommon }) => showsAll || isCommon)
        .map((filter) => (
          <Labelled key={filter.name} label={filter.label}>
            {({ id }) => (
              <Control
                id={id}
                filter={filter}
                value={chosen[filter.name] ?? ""}
                onChange={(value) => set(filter.name, value)}
              />
            )}
          </Labelled>
        ))}
      <div className="row">
        {filters.some(({ isCommon }) => !isCommon) && (
          <Button
            look="quiet"
            icon={SlidersHorizontal}
            aria-expanded={showsAll}
            onClick={() => showAll(!showsAll)}
          >
            {showsAll ? "Fewer" : "More"}
          </Button>
        )}
        {Object.keys(chosen).length > 0 && (
          <Button look="quiet" onClick={() => onChange({})}>
            Clear
          </Button>
        )}
      </div>
    </search>
  );
}

function Control(props: {
  id: string;
  filter: Filter;
  value: string;
  onChange(value: string): void;
}) {
  const { id, filter, value, onChange } = props;
  const { control, example } = filter;
  const flows = useQuery({ ...flowsQuery, enabled: control === "flow" }).data ?? [];
  if (control === "datetime-local") {
    return (
      <input
        id={id}
        type={control}
        value={toLocalTime(value)}
        onChange={({ target }) => onChange(toInstant(target.value))}
      />
    );
  }
  if (control === "text" || control === "number") {
    return (
      <input
        id={id}
        type={control}
        placeholder={example}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    );
  }
  const offered =
    control === "flow" ? flows.map(({ name }) => [name, name] as const) : Object.entries(control);
  const options = new Map([["", "Any"], ...offered]);
  if (!options.has(value)) options.set(value, value);
  return (
    <select id={id} value={value} onChange={({ target }) => onChange(target.value)}>
      {[...options].map(([option, word]) => (
        <option key={option} value={option}>
          {word}
        </option>
      ))}
    </select>
  );
}
