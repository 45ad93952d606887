import { type AnchorHTMLAttributes, type MouseEvent, useMemo } from "react";
import { create } from "zustand";

const address = (query: Record<string, string>) => `/?${new URLSearchParams(query)}`;

export const to = {
  page: (page: string, query: Record<string, string> = {}) => address({ page, ...query }),
  editor: (name: string) => address({ edit: name }),
  schedule: (name: string) => address({ schedule: name }),
  live: (requestId: string, node?: string) => address({ run: requestId, ...(node && { node }) }),
  replay: (requestId: string, node?: string) =>
    address({ replay: requestId, ...(node && { node }) }),
};

const useSearch = create(() => location.search);
addEventListener("popstate", () => useSearch.setState(location.search));

export function navigate(href: string, how: "pushState" | "replaceState" = "pushState"): void {
  history[how](null, "", href);
  useSearch.setState(location.search);
}

export function useAddressQuery(): URLSearchParams {
  const search = useSearch();
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function Link(props: AnchorHTMLAttributes<HTMLAnchorElement> & { href: string }) {
  const follow = (event: MouseEvent) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(props.href);
  };
  return <a {...props} href={props.href} onClick={follow} />;
}
