import { CircleAlert, CircleCheck } from "lucide-react";
import { create } from "zustand";
import { Sentence } from "./Sentence";
import "./overlays.css";

const SHOWN_MS = 5000;

const useToast = create<{ message?: string; tone?: "green" | "red" }>(() => ({}));
let timer: ReturnType<typeof setTimeout>;

export function toast(message: string, tone: "green" | "red" = "green"): void {
  useToast.setState({ message, tone });
  clearTimeout(timer);
  timer = setTimeout(() => useToast.setState({ message: undefined }), SHOWN_MS);
}

export function toastError(error: unknown): void {
  toast(error instanceof Error ? error.message : String(error), "red");
}

export function Toasts() {
  const { message, tone } = useToast();
  const Icon = tone === "red" ? CircleAlert : CircleCheck;
  return (
    <div className="toasts" role="status">
      {message && (
        <p className="note" data-tone={tone}>
          <Icon size={15} />
          <Sentence>{message}</Sentence>
        </p>
      )}
    </div>
  );
}
