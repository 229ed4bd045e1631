import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FindingRow } from "../../source/protocol";
import { useFindingLabels } from "./labels";
import { idOf } from "./wording";

const [ITEM_PIXELS, SPARE_ITEMS] = [50, 4];

interface Props {
  findings: FindingRow[];
  /** The view's height, which the list cannot exceed. */
  mostPixels: number;
  chosen: FindingRow | null;
  isShown(finding: FindingRow): boolean;
  onChoose(finding: FindingRow): void;
  children(finding: FindingRow): ComponentChildren;
}

/** Only the items in sight are mounted. The cursor stays on its finding when the order changes. */
export function FindingList({ findings, mostPixels, chosen, isShown, onChoose, children }: Props) {
  const labels = useFindingLabels();
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [cursorId, setCursorId] = useState(chosen && idOf(chosen));
  const cursor = Math.max(
    0,
    findings.findIndex((finding) => idOf(finding) === cursorId),
  );

  function moveTo(wanted: number): void {
    const index = Math.max(0, Math.min(wanted, findings.length - 1));
    const [element, finding] = [list.current, findings[index]];
    if (!element || !finding) return;
    setCursorId(idOf(finding));
    const least = (index + 1) * ITEM_PIXELS - element.clientHeight;
    element.scrollTop = Math.min(index * ITEM_PIXELS, Math.max(least, element.scrollTop));
    setTop(element.scrollTop);
  }

  function choose(index: number): void {
    moveTo(index);
    if (findings[index]) onChoose(findings[index]);
  }

  useLayoutEffect(() => {
    if (chosen) moveTo(cursor);
  }, []);

  function onKeyDown(event: KeyboardEvent): void {
    const page = Math.max(1, Math.floor((list.current?.clientHeight ?? 0) / ITEM_PIXELS) - 1);
    const steps = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -page,
      PageDown: page,
      Home: -Infinity,
      End: Infinity,
    };
    if (event.key in steps) moveTo(cursor + steps[event.key as keyof typeof steps]);
    else if (event.key === "Enter" || event.key === " ") choose(cursor);
    else return;
    event.preventDefault();
  }

  const first = Math.max(0, Math.floor(top / ITEM_PIXELS) - SPARE_ITEMS);
  const mounted = findings.slice(first, first + Math.ceil(mostPixels / ITEM_PIXELS) + 2 * SPARE_ITEMS);
  return (
    <div
      ref={list}
      class="findings-list"
      role="listbox"
      tabIndex={0}
      aria-label={labels.findings}
      aria-activedescendant={mounted[cursor - first] && `${id}-${cursor}`}
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${findings.length * ITEM_PIXELS}px`, paddingTop: `${first * ITEM_PIXELS}px` }}>
        {mounted.map((finding, at) => (
          // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and the keys
          <div
            key={idOf(finding)}
            id={`${id}-${first + at}`}
            role="option"
            style={{ height: `${ITEM_PIXELS}px` }}
            aria-selected={isShown(finding)}
            aria-posinset={first + at + 1}
            aria-setsize={findings.length}
            data-cursor={first + at === cursor || undefined}
            onClick={() => choose(first + at)}
          >
            {children(finding)}
          </div>
        ))}
      </div>
    </div>
  );
}
