import type { ReactNode } from "react";

export function Badge({ tone, ...rest }: { tone?: string; title?: string; children: ReactNode }) {
  return <span className="badge" data-tone={tone} {...rest} />;
}
