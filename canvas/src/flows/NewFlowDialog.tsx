import { useState } from "react";
import { navigate, to } from "../app/location";
import { Labelled } from "../forms/Labelled";
import { Button } from "../ui/Button";
import { Dialog } from "../ui/Dialog";

const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u;

export function NewFlowDialog({ taken, onClose }: { taken: readonly string[]; onClose(): void }) {
  const [name, setName] = useState("");
  const misspelt =
    name && !NAME.test(name) ? "Use up to 100 letters, digits, `_`, `-` and `.`" : undefined;
  const error = taken.includes(name) ? "A flow has that name already." : misspelt;
  const create = (
    <Button type="submit" look="primary" disabled={!name || error !== undefined}>
      Create
    </Button>
  );
  return (
    <Dialog
      title="New flow"
      actions={create}
      onSubmit={() => navigate(to.editor(name))}
      onClose={onClose}
    >
      <Labelled
        label="Name"
        error={error}
        help={`Callers start it at \`POST /v1/flows/${name || "name"}/runs\`.`}
      >
        {(control) => (
          <input
            {...control}
            spellCheck={false}
            value={name}
            onChange={({ target }) => setName(target.value)}
          />
        )}
      </Labelled>
    </Dialog>
  );
}
