/** Open editors outlive their page, so that coming back finds the undo history too. */

import { createContext, use } from "react";
import { useStore } from "zustand";
import type { NodeTypes } from "../flow/nodeTypes";
import { DraftSlot } from "./drafts";
import { type EditorState, type Published, Session } from "./session";

const sessions = new Map<string, Session>();

export function sessionFor(name: string, types: NodeTypes, published?: Published): Session {
  const session =
    sessions.get(name) ??
    new Session(name, types, new DraftSlot(name, localStorage, sessionStorage), published);
  sessions.set(name, session);
  return session;
}

addEventListener("storage", () => {
  for (const session of sessions.values()) session.noticeOtherTabs();
});

addEventListener("beforeunload", (event) => {
  if ([...sessions.values()].some(({ state }) => state.draft === "unsaved")) event.preventDefault();
});

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("This component belongs inside the editor.");
  return session;
}

export function useEditor<T>(select: (state: EditorState) => T): T {
  return useStore(useSession().store, select);
}

export const useDefinition = () => useEditor(({ history }) => history.present.definition);
