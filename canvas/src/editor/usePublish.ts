import { useMutation } from "@tanstack/react-query";
import { hasStatus, send } from "../api/client";
import { queryClient, refreshFlows, versionQuery } from "../api/queries";
import { hasComments, sourceOf } from "../flow/sources";
import { writeJson } from "../json/text";
import { counted } from "../ui/format";
import { toast, toastError } from "../ui/toasts";
import type { Session } from "./session";
import { useSession } from "./sessions";

export type Publish = ReturnType<typeof usePublish>;

export function usePublish(handlers: { onConflict(): void; onProblems(): void }) {
  const session = useSession();
  return useMutation({
    mutationFn: () => publish(session),
    onSuccess: ({ version, isNew, lastWithComments: last }) => {
      const aside = last ? ` The file's comments are not in it, and stay in version ${last}.` : "";
      toast(
        isNew ? `Published version ${version}.${aside}` : `Unchanged: this is version ${version}.`,
      );
      void refreshFlows();
    },
    onError: async (error) => {
      if (hasStatus(error, 412)) {
        await refreshFlows();
        handlers.onConflict();
      } else if (hasStatus(error, 422) && error.details.problems) {
        const { problems } = error.details;
        toast(
          `Not published: ${counted(problems.length, "problem")}. ${problems[0]?.message}`,
          "red",
        );
        handlers.onProblems();
      } else {
        toastError(error);
      }
    },
  });
}

async function publish(session: Session) {
  const { name } = session;
  const sent = session.state.history.present;
  const before = session.state.published;
  const dropsComments = hasComments(before.definition) && !sourceOf(sent.definition);
  const { data, status } = await send("put", "/v1/flows/{name}", {
    path: { name },
    headers: sent.baseVersion ? { "If-Match": `"${sent.baseVersion}"` } : { "If-None-Match": "*" },
    body: sourceOf(sent.definition) ?? writeJson(sent.definition),
  });
  const { version } = data;
  // The server puts fields in its own order, and later versions are compared with its copy.
  const stored = await queryClient.fetchQuery(versionQuery(name, version)).catch(() => undefined);
  session.confirm(sent, { version, definition: stored ?? sent.definition });
  return { version, isNew: status === 201, lastWithComments: dropsComments && before.version };
}
