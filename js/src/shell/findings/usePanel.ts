import type { RefObject } from "preact";
import { useRef, useState } from "preact/hooks";
import type { FindingKind, FindingRow } from "../../source/protocol";

/** What the Findings panel keeps while it is closed. */
export interface Panel {
  isOpen: boolean;
  setOpen(isOpen: boolean): void;
  opener: RefObject<HTMLButtonElement | null>;
  kind: FindingKind | null;
  setKind(kind: FindingKind | null): void;
  /** A new object for each click, even on the same finding. */
  chosen: FindingRow | null;
  choose(finding: FindingRow): void;
}

export function usePanel(onChoose: (finding: FindingRow) => void): Panel {
  const [isOpen, setOpen] = useState(false);
  const opener = useRef<HTMLButtonElement>(null);
  const [kind, setKind] = useState<FindingKind | null>(null);
  const [chosen, setChosen] = useState<FindingRow | null>(null);

  function choose(finding: FindingRow): void {
    setChosen({ ...finding });
    onChoose(finding);
  }

  return { isOpen, setOpen, opener, kind, setKind, chosen, choose };
}
