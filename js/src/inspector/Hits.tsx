import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../common/Icon";
import { useLabels } from "./labels";

// A part that is not drawn yet stands for its hits, and is drawn when it is clicked.
const HITS = ":is(mark, [data-has-hit]):not(.input-list *)";

/** Scrolls a panel to its first search hit, whenever that is drawn, and steps through the others. */
export function Hits({ panel }: { panel: RefObject<HTMLElement | null> }) {
  const labels = useLabels();
  const [hasSeveral, setHasSeveral] = useState(false);
  const wanted = useRef<number | null>(0);
  const current = useRef<HTMLElement | null>(null);
  const all = () => [...(panel.current?.querySelectorAll<HTMLElement>(HITS) ?? [])];

  function seek() {
    const hits = all();
    setHasSeveral(hits.length > 1);
    const hit = wanted.current === null ? undefined : hits.at(wanted.current % hits.length);
    if (!hit || !panel.current) return;
    if (hit.tagName !== "MARK") return hit.click();
    current.current?.removeAttribute("data-current");
    hit.setAttribute("data-current", "");
    [current.current, wanted.current] = [hit, null];
    for (const scroller of [hit.closest<HTMLElement>(".inspector-region"), panel.current]) {
      if (scroller) bringIntoView(hit, scroller);
    }
  }

  useLayoutEffect(() => {
    const observer = new MutationObserver(seek);
    if (panel.current) observer.observe(panel.current, { childList: true, subtree: true });
    seek();
    return () => {
      observer.disconnect();
      current.current?.removeAttribute("data-current");
    };
  }, []);

  function step(by: number) {
    wanted.current = all().indexOf(current.current as HTMLElement) + by;
    seek();
  }

  return hasSeveral ? (
    <div class="inspector-hits">
      {([-1, 1] as const).map((by) => {
        const name = by < 0 ? labels.previousHit : labels.nextHit;
        return (
          <button type="button" class="button" aria-label={name} title={name} onClick={() => step(by)}>
            <Icon name={by < 0 ? "up" : "down"} />
          </button>
        );
      })}
    </div>
  ) : null;
}

/** `scrollIntoView` would move the notebook too. */
export function bringIntoView(hit: Element, scroller: HTMLElement) {
  const [own, { top, bottom, height }] = [hit.getBoundingClientRect(), scroller.getBoundingClientRect()];
  // The foot of a region fades out, and that of the panel may hold a button.
  if (own.top < top || own.bottom > bottom - 32) scroller.scrollTop += own.top - top - height / 2;
}
