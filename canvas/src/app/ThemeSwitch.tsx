import { Moon, Sun } from "lucide-react";
import { useLayoutEffect, useState } from "react";
import { IconButton } from "../ui/IconButton";

const KEY = "tracewalk.theme";

/** The system decides, until someone chooses. */
export function ThemeSwitch() {
  const [chosen, choose] = useState(() => localStorage.getItem(KEY));
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const other = isDark ? "light" : "dark";

  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);

  const toggle = () => {
    choose(other);
    localStorage.setItem(KEY, other);
  };
  return (
    <IconButton icon={isDark ? Sun : Moon} label={`Use the ${other} theme`} onClick={toggle} />
  );
}
