import { Dialog } from "../../ui/Dialog";
import type { DialogProps } from "./EditorDialogs";

const MOD = /Mac|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

const KEYS = [
  ["Find a node type; Enter adds it", "/"],
  ["Go from node to node", "Tab"],
  ["Select the node in focus", "Enter"],
  ["Edit and connect the selection", "E"],
  ["Move the selection", "← ↑ ↓ →"],
  ["Select an area", "Shift Drag"],
  ["Select all", `${MOD} A`],
  ["Copy, cut, paste", `${MOD} C X V`],
  ["Duplicate", `${MOD} D`],
  ["Delete", "Del"],
  ["Undo", `${MOD} Z`],
  ["Redo", `${MOD} Shift Z`],
  ["Zoom, and fit to view", "+ − F"],
  ["Publish", `${MOD} Shift Enter`],
  ["Run", `${MOD} Enter`],
] as const;

export function KeysDialog({ onClose }: DialogProps) {
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="keys">
        {KEYS.map(([action, keys]) => (
          <div key={action}>
            <dt>{action}</dt>
            <dd>
              {keys.split(" ").map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </div>
        ))}
      </dl>
    </Dialog>
  );
}
