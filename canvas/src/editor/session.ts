/** The state of one flow's editor, and everything that can be done to it. It knows no React. */

import { createStore, type StoreApi } from "zustand/vanilla";
import { type Definition, type FlowNode, type Point, starterFlow } from "../flow/definition";
import * as edits from "../flow/edits";
import { NOTHING, type Selection, selecting } from "../flow/edits";
import { extract, insert } from "../flow/fragments";
import type { NodeTypes } from "../flow/nodeTypes";
import { renameNodes } from "../flow/rename";
import { connectionFrom, type Outlet, refusals } from "../flow/rules";
import { sameJson } from "../json/value";
import { pinned } from "../layout/positions";
import type { DraftSlot, StoredDraft } from "./drafts";
import { type History, record, redo, startHistory, undo } from "./history";

export interface Published {
  /** 0 for a flow that has never been published. */
  version: number;
  definition: Definition;
}

/** Undoing a merge must also forget that the newer version was merged, or it would be lost. */
export interface Revision {
  baseVersion: number;
  definition: Definition;
}

export interface EditorState {
  published: Published;
  history: History<Revision>;
  selection: Selection;
  draft: "none" | "saved" | "unsaved";
  otherDrafts: readonly StoredDraft[];
}

export class Session {
  readonly store: StoreApi<EditorState>;
  private hasOwnEdits = false;

  constructor(
    readonly name: string,
    readonly types: NodeTypes,
    private readonly slot: DraftSlot,
    published: Published = { version: 0, definition: starterFlow(name) },
  ) {
    const history = startHistory<Revision>(slot.resume() ?? revisionOf(published));
    const initial = { published, history, selection: NOTHING, otherDrafts: slot.others() };
    this.store = createStore<EditorState>(() => ({ ...initial, draft: "saved" }));
    if (this.isPublished()) this.setHistory(startHistory(revisionOf(published)));
  }

  get state(): EditorState {
    return this.store.getState();
  }

  get definition(): Definition {
    return this.state.history.present.definition;
  }

  get baseVersion(): number {
    return this.state.history.present.baseVersion;
  }

  /** Edits with one `topic` in quick succession, such as keystrokes, are undone together. */
  edit(change: (definition: Definition) => Definition, topic?: string): void {
    const definition = change(this.definition);
    if (sameJson(definition, this.definition)) return;
    this.setHistory(
      record(this.state.history, { baseVersion: this.baseVersion, definition }, topic),
    );
  }

  /** An edit to the graph's shape, which must not set the automatic layout moving. */
  redraw(change: (definition: Definition) => Definition, selection?: Selection): void {
    this.edit((definition) => change(pinned(definition, this.types)));
    if (selection) this.select(selection);
  }

  /** Takes another definition as a whole, in a way that can be undone. */
  replace(definition: Definition, baseVersion = this.baseVersion): void {
    this.select(NOTHING);
    this.setHistory(record(this.state.history, { baseVersion, definition }));
  }

  undo = () => this.travel(undo(this.state.history));
  redo = () => this.travel(redo(this.state.history));
  select = (selection: Selection) => this.store.setState({ selection });
  selectAll = () => this.select(selecting(this.definition.nodes.map(({ id }) => id)));
  discardDraft = () => this.replace(this.state.published.definition, this.state.published.version);

  add(type: string, position: Point): void {
    const node = edits.newNode(this.definition, type, position);
    this.redraw((definition) => edits.addNode(definition, node), selecting([node.id]));
  }

  /** `renamed` is the node with its new id or slot name. */
  rename(id: string, renamed: FlowNode): void {
    this.edit((definition) => renameNodes(definition, new Map([[id, renamed]])));
    if (this.state.selection.nodes.has(id)) this.select(selecting([renamed.id]));
  }

  /** Gives the reason if the connection is refused. */
  connect(outlet: Outlet, to: string): string | undefined {
    const refusal = refusals(this.definition, this.types, outlet)(to);
    if (!refusal) this.redraw((it) => edits.connect(it, connectionFrom(outlet, to)));
    return refusal;
  }

  removeSelected = (): void => {
    const { selection } = this.state;
    if (selection.nodes.size + selection.connections.size === 0) return;
    this.redraw((definition) => edits.remove(definition, selection), NOTHING);
  };

  copy(): Definition | undefined {
    const { nodes } = this.state.selection;
    return nodes.size ? extract(pinned(this.definition, this.types), nodes) : undefined;
  }

  paste(fragment: Definition | undefined): void {
    if (!fragment) return;
    const { definition, ids } = insert(pinned(this.definition, this.types), fragment);
    this.redraw(() => definition, selecting(ids));
  }

  /** The server has this version now. An editor with no changes of its own follows it. */
  learn(published: Published): void {
    const wasPublished = this.isPublished();
    if (published.version === this.state.published.version) return;
    this.store.setState({ published });
    const follows = wasPublished || this.isPublished();
    this.travel(follows ? startHistory(revisionOf(published)) : this.state.history);
  }

  /** `sent` has become `published`. What was edited meanwhile, or is undone later, builds on it. */
  confirm(sent: Revision, published: Published): void {
    const rebase = (it: Revision): Revision => {
      if (it === sent) return revisionOf(published);
      return it.baseVersion === sent.baseVersion ? { ...it, baseVersion: published.version } : it;
    };
    const { past, present, future } = this.state.history;
    this.store.setState({ published });
    this.travel({ past: past.map(rebase), present: rebase(present), future: future.map(rebase) });
  }

  /** The present draft stays on the shelf, as one of the others. */
  openDraft(draft: StoredDraft): void {
    this.slot.take(draft);
    this.travel(startHistory<Revision>(draft));
    this.noticeOtherTabs();
  }

  discardOther(draft: StoredDraft): void {
    this.slot.discard(draft);
    this.noticeOtherTabs();
  }

  /** A tab that has only looked at a draft follows it. One that has edited it keeps its own copy. */
  noticeOtherTabs = (): void => {
    const { draft, history } = this.state;
    const successor = this.hasOwnEdits ? undefined : this.slot.successor();
    if (successor) {
      this.slot.take(successor);
      this.store.setState({
        history: record<Revision>(history, successor, "elsewhere"),
        selection: NOTHING,
      });
    } else if (draft === "saved" && !this.slot.ownKey()) {
      this.setHistory(history);
    }
    const otherDrafts = this.slot
      .others()
      .filter((it) => !sameJson(it.definition, this.definition));
    this.store.setState({ otherDrafts });
  };

  private isPublished({ definition } = this.state.history.present): boolean {
    return sameJson(definition, this.state.published.definition);
  }

  private travel(history: History<Revision>): void {
    const ids = history.present.definition.nodes.map(({ id }) => id);
    this.select(selecting(ids.filter((id) => this.state.selection.nodes.has(id))));
    this.setHistory(history);
  }

  /** Every change is in storage before it is on the screen. */
  private setHistory(history: History<Revision>): void {
    const { baseVersion, definition } = history.present;
    if (this.isPublished(history.present)) {
      this.slot.clear();
      this.store.setState({ history, draft: "none" });
    } else {
      this.hasOwnEdits = true;
      const isSaved = this.slot.save(baseVersion, definition);
      this.store.setState({ history, draft: isSaved ? "saved" : "unsaved" });
    }
  }
}

function revisionOf({ version, definition }: Published): Revision {
  return { baseVersion: version, definition };
}
