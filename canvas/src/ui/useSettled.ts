import { useEffect, useState } from "react";

/** The value, once it has stopped changing for a moment. */
export function useSettled<T>(value: T, pauseMs = 300): T {
  const [settled, settle] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => settle(value), pauseMs);
    return () => clearTimeout(timer);
  }, [value, pauseMs]);
  return settled;
}
