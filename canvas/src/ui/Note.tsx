import { CircleAlert, Info, TriangleAlert } from "lucide-react";
import { Sentence } from "./Sentence";

const ICONS = { red: CircleAlert, amber: TriangleAlert, blue: Info };

export function Note({ tone, children }: { tone: keyof typeof ICONS; children: string }) {
  const Icon = ICONS[tone];
  return (
    <p className="note" data-tone={tone} role={tone === "red" ? "alert" : undefined}>
      <Icon size={15} />
      <Sentence>{children}</Sentence>
    </p>
  );
}
