import { Copy } from "lucide-react";
import { IconButton } from "./IconButton";
import { toast, toastError } from "./toasts";

export function CopyButton({ text, label }: { text: string; label: string }) {
  const copy = async () => navigator.clipboard.writeText(text);
  return (
    <IconButton
      icon={Copy}
      label={label}
      onClick={() => copy().then(() => toast("Copied."), toastError)}
    />
  );
}
