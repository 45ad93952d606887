import type { LucideIcon } from "lucide-react";
import type { ButtonHTMLAttributes } from "react";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon?: LucideIcon;
  /** Any of `primary`, `quiet`, `danger` and `small`. */
  look?: string;
}

export function Button({ icon: Icon, look = "", children, ...rest }: Props) {
  return (
    <button type="button" className={`button ${look}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}
