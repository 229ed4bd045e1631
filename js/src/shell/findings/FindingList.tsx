import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { FindingRow } from "../../source/protocol";
import { useFindingLabels } from "./labels";
import { idOf } from "./wording";

const STEPS: Record<string, number> = {
  ...{ ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 },
  ...{ PageUp: -4, PageDown: 4, Home: -Infinity, End: Infinity },
};
// More are mounted as the cursor or the scroll position nears the last.
const BATCH = 25;

interface Props {
  findings: FindingRow[];
  chosen: FindingRow | null;
  /** The chosen one, until another record is selected. */
  shown: FindingRow | null;
  onChoose(finding: FindingRow): void;
  children(finding: FindingRow): ComponentChildren;
}

/** A column, or a row where the style sheet says so. The cursor stays on its finding when the order changes. */
export function FindingList({ findings, chosen, shown, onChoose, children }: Props) {
  const labels = useFindingLabels();
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [cursorId, setCursorId] = useState(chosen && idOf(chosen));
  const [scrolledTo, setScrolledTo] = useState(0);
  const cursor = Math.max(
    0,
    findings.findIndex((finding) => idOf(finding) === cursorId),
  );
  const mounted = findings.slice(0, Math.max(cursor, scrolledTo) + BATCH);

  // `scrollIntoView` would move the notebook too.
  useLayoutEffect(() => {
    const element = list.current;
    function follow(): void {
      const item = element?.querySelector<HTMLElement>("[data-cursor]");
      if (!element || !item) return;
      const { offsetTop: top, offsetLeft: left, offsetHeight: height, offsetWidth: width } = item;
      element.scrollTop = Math.min(top, Math.max(top + height - element.clientHeight, element.scrollTop));
      element.scrollLeft = Math.min(left, Math.max(left + width - element.clientWidth, element.scrollLeft));
    }
    follow();
    const observer = new ResizeObserver(follow);
    if (element) observer.observe(element);
    return () => observer.disconnect();
  }, [cursorId]);

  function moveTo(index: number): FindingRow | undefined {
    const finding = findings[Math.max(0, Math.min(index, findings.length - 1))];
    if (finding) setCursorId(idOf(finding));
    return finding;
  }

  function choose(index: number): void {
    const finding = moveTo(index);
    if (finding) onChoose(finding);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (step) moveTo(cursor + step);
    else if (event.key === "Enter" || event.key === " ") choose(cursor);
    else return;
    event.preventDefault();
  }

  return (
    <div
      ref={list}
      class="findings-list"
      role="listbox"
      tabIndex={0}
      aria-label={labels.findings}
      aria-activedescendant={`${id}-${cursor}`}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, scrollLeft, scrollWidth } }) => {
        const share = Math.max(scrollTop / scrollHeight, scrollLeft / scrollWidth);
        setScrolledTo(Math.max(scrolledTo, Math.ceil(share * mounted.length)));
      }}
      onKeyDown={onKeyDown}
    >
      {mounted.map((finding, at) => (
        // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the list has the focus and the keys
        <div
          key={idOf(finding)}
          id={`${id}-${at}`}
          role="option"
          aria-selected={shown !== null && idOf(shown) === idOf(finding)}
          aria-posinset={at + 1}
          aria-setsize={findings.length}
          data-cursor={at === cursor || undefined}
          onClick={() => choose(at)}
        >
          {children(finding)}
        </div>
      ))}
    </div>
  );
}
