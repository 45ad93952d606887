import { useReactFlow } from "@xyflow/react";
import { useState } from "react";
import type { NodeType } from "../api/types";
import { groupBy } from "../flow/groupBy";
import { typeTitle } from "../flow/summary";
import { NodeIcon } from "../graph/NodeIcon";
import { useCamera } from "../graph/useCamera";
import { graphOf } from "../layout/graph";
import { GAP } from "../layout/layered";
import { freeSpot } from "../layout/positions";
import { CARD } from "../layout/shapes";
import { useSession } from "./sessions";

export const DRAGGED_TYPE = "application/x-tracewalk-node-type";

export function Palette() {
  const [search, setSearch] = useState("");
  const add = useAddInView();
  const has = (text: string) => text.toLowerCase().includes(search.trim().toLowerCase());
  const all = useSession().types.catalog.node_types;
  const named = all.filter(({ type }) => has(type) || has(typeTitle(type)));
  const found = named.length ? named : all.filter(({ description }) => has(description));

  return (
    <aside className="panel palette" aria-label="Palette">
      <input
        type="search"
        aria-label="Search node types"
        placeholder="Search nodes"
        value={search}
        onChange={({ target }) => setSearch(target.value)}
        onKeyDown={({ key }) => {
          if (key !== "Enter" || !found[0]) return;
          add(found[0].type);
          setSearch("");
        }}
      />
      {[...groupBy(found, ({ category }) => category)].map(([category, types]) => (
        <section key={category}>
          <h2 className="eyebrow">{category}</h2>
          {types.map((declared) => (
            <Entry key={declared.type} declared={declared} onAdd={add} />
          ))}
        </section>
      ))}
      {found.length === 0 && <p className="muted">No node type matches.</p>}
    </aside>
  );
}

function Entry({ declared, onAdd }: { declared: NodeType; onAdd(type: string): void }) {
  const { type, category, description } = declared;
  return (
    <button
      type="button"
      draggable
      title={description}
      aria-label={`Add ${typeTitle(type)}`}
      onClick={() => onAdd(type)}
      onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED_TYPE, type)}
    >
      <NodeIcon type={type} category={category} />
      <span className="clipped">{typeTitle(type)}</span>
    </button>
  );
}

/** Puts a node below the selected one, or else in the middle of the view. */
function useAddInView(): (type: string) => void {
  const session = useSession();
  const view = useReactFlow();
  const camera = useCamera();
  const middle = () => {
    const { x, y, width, height } = camera.visible();
    return { x: x + (width - CARD.width) / 2, y: y + height / 3 - CARD.height };
  };
  return (type) => {
    const [selected] = session.state.selection.nodes;
    const above = selected === undefined ? undefined : view.getNode(selected);
    const below = above && { ...above.position, y: above.position.y + (above.height ?? 0) + GAP.y };
    session.add(type, freeSpot(graphOf(session.definition, session.types), below ?? middle()));
    camera.reveal([...session.state.selection.nodes]);
  };
}
