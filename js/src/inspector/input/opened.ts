import { createContext } from "preact";
import { useContext, useState } from "preact/hooks";

/** What the user has opened. It outlives the entries, which are unmounted out of sight. */
export const OpenedContext = createContext(new Set<string>());

export function useOpened(id: string): [boolean, () => void] {
  const opened = useContext(OpenedContext);
  const [, setOpen] = useState(opened.has(id));
  function toggle() {
    if (!opened.delete(id)) opened.add(id);
    setOpen(opened.has(id));
  }
  return [opened.has(id), toggle];
}
