import { type Definition, withGraph } from "../flow/definition";
import { moveNodes } from "../flow/edits";
import { GAP } from "./layered";
import { CARD } from "./shapes";

export const JOBS_IN_A_ROW = 5;

/** A batch's jobs all hang from its entry, so layers would make one long line of them. */
export function asSheet(batch: Definition): Definition {
  const columns = JOBS_IN_A_ROW * (batch.nodes.length > 100 ? 2 : 1);
  const cell = (index: number) => ({
    x: (index % columns) * (CARD.width + GAP.x),
    y: Math.floor(index / columns) * (CARD.height + GAP.y),
  });
  const places = batch.nodes.map(({ id }, at) => [id, cell(at && at - 1 + columns)] as const);
  return moveNodes(withGraph(batch, batch.nodes, []), new Map(places));
}
