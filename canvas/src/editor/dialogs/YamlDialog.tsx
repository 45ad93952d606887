import { useMutation, useQuery } from "@tanstack/react-query";

import { Download, Upload } from "lucide-react";
import { useRef, useState } from "react";
import { validate, yamlQuery } from "../../api/queries";
import { type Definition, readDefinition } from "../../flow/definition";
import { sourceOf, withSource } from "../../flow/sources";
import { useCamera } from "../../graph/useCamera";
import { prettyJson } from "../../json/text";
import { withField } from "../../json/value";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { downloadYaml } from "../../ui/download";
import { Note } from "../../ui/Note";
import { Loading } from "../../ui/states";
import { useDefinition, useSession } from "../sessions";
import type { DialogProps } from "./EditorDialogs";

export function YamlDialog({ onClose }: DialogProps) {
  const session = useSession();
  const definition = useDefinition();
  const exported = useQuery(yamlQuery(definition));
  const [typed, type] = useTypedSource(session.name);
  const picker = useRef<HTMLInputElement>(null);
  const camera = useCamera();
  // JSON is YAML too, so the draft can be taken away even while the server is down.
  const written = exported.error ? prettyJson(definition) : exported.data;
  const text = typed ?? sourceOf(definition) ?? written;

  const apply = useMutation({
    mutationFn: () => readSource(text ?? "", session.name),
    onMutate: () => load.reset(),
    onSuccess: (imported) => {
      session.replace(imported);
      type(undefined);
      onClose();
      camera.fit();
    },
  });
  const load = useMutation({ mutationFn: readFile, onSuccess: type });
  const error = load.error ?? apply.error;

  const actions = (
    <>
      <Button icon={Upload} onClick={() => picker.current?.click()}>
        Import a file
      </Button>
      <Button
        icon={Download}
        disabled={!text}
        onClick={() => downloadYaml(`${session.name}.yaml`, text ?? "")}
      >
        Download
      </Button>
      <span className="spacer" />
      <Button look="quiet" disabled={typed === undefined} onClick={() => type(undefined)}>
        Revert
      </Button>
      <Button type="submit" look="primary" disabled={typed === undefined || apply.isPending}>
        Apply to the draft
      </Button>
    </>
  );
  return (
    <Dialog title="YAML" size="wide" actions={actions} onClose={onClose} onSubmit={apply.mutate}>
      {text === undefined ? (
        <Loading what="the YAML" />
      ) : (
        <textarea
          className="mono yaml-source"
          aria-label="Flow source"
          spellCheck={false}
          wrap="off"
          value={text}
          onChange={({ target }) => type(target.value)}
        />
      )}
      {error && <Note tone="red">{error.message}</Note>}
      <input
        ref={picker}
        type="file"
        accept=".yaml,.yml,.json"
        hidden
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) load.mutate(file);
          target.value = "";
        }}
      />
    </Dialog>
  );
}

/** Text that was typed but not applied is still there when the dialog opens again. */
function useTypedSource(flow: string) {
  const key = `tracewalk.source.${flow}`;
  const [typed, setTyped] = useState(() => sessionStorage.getItem(key) ?? undefined);
  const type = (text: string | undefined) => {
    setTyped(text);
    if (text === undefined) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, text);
  };
  return [typed, type] as const;
}

/** `File.text` would put a stand-in for each letter that it cannot read, and say nothing. */
async function readFile(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8: save it as UTF-8.`);
  }
}

/** A file with problems is taken too, if it can be drawn. It takes the name of the open flow. */
async function readSource(source: string, name: string): Promise<Definition> {
  const { definition, problems } = await validate(source);
  const [first] = problems;
  if (definition === null && first) {
    throw new Error(first.line ? `Line ${first.line}: ${first.message}` : first.message);
  }
  const read = readDefinition(definition);
  const named = withField(read, "name", name);
  return (read.name ?? name) === name ? withSource(named, source) : named;
}
