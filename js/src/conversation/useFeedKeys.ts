/** The feed is one stop for Tab. The arrows move between its messages, folds and lines. */

import { useRef } from "preact/hooks";
import type { Feed } from "./useFeed";

const STEP_PX = 80;

export function useFeedKeys(feed: Feed, selected: string | null, loadOlder: () => void) {
  const { viewport, model } = feed;
  const focused = useRef<HTMLElement | null>(null);
  const stops = () => [...(viewport.current?.querySelectorAll<HTMLElement>("[data-stop]") ?? [])];

  function isInSight(element: Element): boolean {
    const [own, box] = [element.getBoundingClientRect(), viewport.current?.getBoundingClientRect()];
    return !!box && element.isConnected && own.bottom > box.top + 1 && own.top < box.bottom - 1;
  }

  function focus(): void {
    const last = focused.current;
    (last && isInSight(last) ? last : viewport.current)?.focus({ preventScroll: true });
  }

  function step(from: HTMLElement | null, by: 1 | -1): void {
    const [all, box] = [stops(), (viewport.current as HTMLElement).getBoundingClientRect()];
    const own = from && isInSight(from) ? from.getBoundingClientRect() : null;
    // A long message is read to its end first.
    if (own && (by > 0 ? own.bottom > box.bottom + 1 : own.top < box.top - 1)) {
      feed.scrollBy(by * STEP_PX);
      return;
    }
    const next = from && own ? all[all.indexOf(from) + by] : all.filter(isInSight).at(by > 0 ? 0 : -1);
    if (!next) {
      feed.scrollBy(by * STEP_PX);
      if (by < 0 && model.held?.start === 0) loadOlder();
      return;
    }
    next.focus({ preventScroll: true });
    if (next.clientHeight < box.height / 2) feed.show(next);
    else feed.scrollBy(by * STEP_PX);
    // With the inspector open, the selection follows the keys.
    if (selected !== null && next.dataset.key) next.click();
  }

  function onKeyDown(event: KeyboardEvent): void {
    const target = event.target as HTMLElement;
    const stop = target.closest<HTMLElement>("[data-stop]");
    const page = (viewport.current?.clientHeight ?? 0) - STEP_PX / 2;
    const isOpen = stop?.getAttribute("aria-expanded");
    if (event.key === "ArrowDown" || event.key === "ArrowUp") step(stop, event.key === "ArrowUp" ? -1 : 1);
    else if (event.key === "PageDown" || event.key === "PageUp")
      feed.scrollBy(event.key === "PageUp" ? -page : page);
    else if (event.key === "End") model.goTo({ to: "end" });
    else if (event.key === "Home") {
      model.goTo({ to: "start" });
      loadOlder();
    } else if (isOpen && event.key === (isOpen === "true" ? "ArrowLeft" : "ArrowRight")) stop?.click();
    else if (event.key === "Enter" && target === stop && stop.tagName !== "BUTTON") stop.click();
    else return;
    event.preventDefault();
  }

  function onFocusIn({ target }: FocusEvent): void {
    if (target !== viewport.current) focused.current = target as HTMLElement;
  }

  return { focus, onKeyDown, onFocusIn };
}
