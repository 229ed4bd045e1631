import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useLabels } from "./labels";

// A part that is not drawn yet stands for its hits, and is drawn when it is clicked.
export const HIT = ":is(mark, [data-has-hit])";

export interface Hunt {
  selector: string;
  /** The hit to start at: 0 for the first, -1 for the last. */
  start: number;
}

/** Makes one of the hits in `root` the current one, whenever that is drawn. Another `hunt` starts anew. */
export function useHits(
  root: RefObject<HTMLElement | null>,
  hunt: Hunt | null,
  onFound: (hit: Element) => void,
) {
  const [count, setCount] = useState(0);
  const wanted = useRef<number | null>(null);
  const current = useRef<HTMLElement | null>(null);
  const all = () =>
    hunt && root.current ? [...root.current.querySelectorAll<HTMLElement>(hunt.selector)] : [];

  function seek() {
    const hits = all();
    setCount(hits.length);
    const hit = wanted.current === null ? undefined : hits.at(wanted.current % hits.length);
    if (!hit) return;
    if (hit.tagName !== "MARK") return hit.click();
    current.current?.removeAttribute("data-current");
    hit.setAttribute("data-current", "");
    [current.current, wanted.current] = [hit, null];
    onFound(hit);
  }

  useLayoutEffect(() => {
    if (!hunt || !root.current) return;
    const observer = new MutationObserver(seek);
    observer.observe(root.current, { childList: true, subtree: true });
    wanted.current = hunt.start;
    seek();
    return () => {
      observer.disconnect();
      current.current?.removeAttribute("data-current");
    };
  }, [hunt]);

  /** Past either end it wraps around, unless there is `onPast`. */
  function step(by: number, onPast?: () => void) {
    const hits = all();
    const next = hits.indexOf(current.current as HTMLElement) + by;
    if (onPast && !hits[next]) return onPast();
    wanted.current = next;
    seek();
  }

  return { count, step };
}

// The Input tab's list has only some of its entries drawn, and so finds its own.
const IN_PANEL = { selector: `${HIT}:not(.input-list *)`, start: 0 };

/** Scrolls a panel to its first search hit, and steps through the others. */
export function Hits({ panel }: { panel: RefObject<HTMLElement | null> }) {
  const { count, step } = useHits(panel, IN_PANEL, (hit) => {
    for (const scroller of [hit.closest<HTMLElement>(".inspector-region"), panel.current]) {
      if (scroller) bringIntoView(hit, scroller);
    }
  });
  return count > 1 ? <HitArrows onStep={step} /> : null;
}

export function HitArrows({ onStep }: { onStep(by: number): void }) {
  const labels = useLabels();
  return (
    <div class="inspector-hits">
      {([-1, 1] as const).map((by) => {
        const name = by < 0 ? labels.previousHit : labels.nextHit;
        return (
          <button type="button" class="button" aria-label={name} title={name} onClick={() => onStep(by)}>
            <Icon name={by < 0 ? "up" : "down"} />
          </button>
        );
      })}
    </div>
  );
}

/** `scrollIntoView` would move the notebook too. */
export function bringIntoView(hit: Element, scroller: HTMLElement) {
  const [own, { top, bottom, height }] = [hit.getBoundingClientRect(), scroller.getBoundingClientRect()];
  // The foot of a region fades out, and that of the panel may hold a button.
  if (own.top < top || own.bottom > bottom - 32) scroller.scrollTop += own.top - top - height / 2;
}
