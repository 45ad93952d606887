import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { useLayoutEffect, useState } from "react";
import { catalogQuery, flowQuery } from "../api/queries";
import type { NodeTypes } from "../flow/nodeTypes";
import { Loaded } from "../ui/states";
import { Banners } from "./Banners";
import { type DialogName, EditorDialogs } from "./dialogs/EditorDialogs";
import { EditorCanvas } from "./EditorCanvas";
import { Palette } from "./Palette";
import { ProblemList } from "./ProblemList";
import { Inspector } from "./panels/Inspector";
import type { Published } from "./session";
import { SessionContext, sessionFor } from "./sessions";
import { Toolbar } from "./Toolbar";
import { useEditorKeys } from "./useEditorKeys";
import { useFindings } from "./useFindings";
import { usePublish } from "./usePublish";
import "./editor.css";

export function EditorPage({ name }: { name: string }) {
  const catalog = useQuery(catalogQuery);
  const flow = useQuery(flowQuery(name));
  return (
    <Loaded query={catalog} what="the node types">
      {(types) => (
        <Loaded query={flow} what="the flow">
          {(published) => <Open name={name} types={types} published={published ?? undefined} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function Open({
  name,
  types,
  published,
}: {
  name: string;
  types: NodeTypes;
  published?: Published;
}) {
  const session = sessionFor(name, types, published);
  useLayoutEffect(() => published && session.learn(published), [session, published]);
  return (
    <SessionContext value={session}>
      <ReactFlowProvider>
        <Editor />
      </ReactFlowProvider>
    </SessionContext>
  );
}

function Editor() {
  const [dialog, open] = useState<DialogName>();
  const [showsProblems, showProblems] = useState(false);
  const check = useFindings();
  const publish = usePublish({
    onConflict: () => open("conflict"),
    onProblems: () => {
      open(undefined);
      showProblems(true);
    },
  });
  useEditorKeys({ open, publish: publish.mutate });

  return (
    <>
      <Toolbar open={open} publish={publish} check={check} onValidate={() => showProblems(true)} />
      <Banners open={open} />
      <div className="workspace">
        <Palette />
        <div className="editor-middle">
          <EditorCanvas findings={check.findings} />
          <ProblemList check={check} isOpen={showsProblems} onToggle={showProblems} />
        </div>
        <Inspector findings={check.findings} />
      </div>
      <EditorDialogs name={dialog} publish={publish} onClose={() => open(undefined)} />
    </>
  );
}
