import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { IconButton } from "./IconButton";
import "./overlays.css";

interface Props {
  title: string;
  size?: "narrow" | "wide";
  onClose(): void;
  /** Given this, the dialog is a form, and a button of type `submit` sends it. */
  onSubmit?(): void;
  actions?: ReactNode;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser traps the focus in it, and gives it back. */
export function Dialog({ title, size = "narrow", onClose, onSubmit, actions, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("input, textarea")?.focus();
    return () => element?.close();
  }, []);

  return (
    <dialog
      ref={dialog}
      className={`dialog ${size}`}
      aria-labelledby={titleId}
      onCancel={(event) => event.target === dialog.current && onClose()}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit?.();
        }}
      >
        <header>
          <h2 id={titleId} className="clipped">
            {title}
          </h2>
          <IconButton icon={X} label="Close" onClick={onClose} />
        </header>
        <div className="dialog-body">{children}</div>
        {actions && <footer>{actions}</footer>}
      </form>
    </dialog>
  );
}
