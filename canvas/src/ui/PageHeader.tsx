import { ChevronRight } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link } from "../app/location";
import "./frames.css";

interface Props {
  title: string;
  parent?: { title: string; href: string };
  children?: ReactNode;
}

export function PageHeader({ title, parent, children }: Props) {
  useEffect(() => {
    document.title = `${title} · Tracewalk`;
  }, [title]);
  return (
    <header className="page-header">
      {parent && (
        <>
          <Link className="crumb" href={parent.href}>
            {parent.title}
          </Link>
          <ChevronRight size={14} />
        </>
      )}
      <h1 className="clipped">{title}</h1>
      {children}
    </header>
  );
}
