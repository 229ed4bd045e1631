import type { ComponentChildren, RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Scroller, type Sight } from "./scroller";

export interface ListHandle {
  jump(index: number): void;
  reveal(index: number): void;
  focus(): void;
}

interface Props {
  class: string;
  label: string;
  count: number;
  /** The item to open at. */
  start: number;
  handle: RefObject<ListHandle | null>;
  estimate(index: number): number;
  onSight?(sight: Sight): void;
  onKeyDown?(event: KeyboardEvent): void;
  children(index: number): ComponentChildren;
}

/** A list of any length and any heights, of which only the items near the viewport are mounted. */
export function VirtualList(props: Props) {
  const viewport = useRef<HTMLElement>(null);
  const track = useRef<HTMLDivElement>(null);
  const sheet = useRef<HTMLOListElement>(null);
  const scroller = useRef<Scroller>(null);
  const latest = useRef(props);
  latest.current = props;
  const [sight, setSight] = useState<Sight>({ first: 0, end: 0, current: props.start });

  const settle = () => scroller.current?.settle(latest.current.count, latest.current.estimate);
  const focus = () => viewport.current?.focus({ preventScroll: true });

  function update() {
    const next = settle();
    if (!next) return;
    // The focus would fall to the page with its item, and the next key would reach the notebook.
    const focused = indexOf(sheet.current?.querySelector(":focus"));
    if (focused !== null && (focused < next.first || focused >= next.end)) focus();
    setSight((old) =>
      old.first === next.first && old.end === next.end && old.current === next.current ? old : next,
    );
  }

  useLayoutEffect(() => {
    if (!viewport.current || !track.current || !sheet.current) return;
    const elements = { viewport: viewport.current, track: track.current, sheet: sheet.current };
    const own = new Scroller(elements, props.start);
    scroller.current = own;
    const moving = (how: "jump" | "reveal") => (index: number) => {
      // The item may just have changed its height.
      if (how === "reveal") settle();
      own[how](index);
      update();
    };
    props.handle.current = { jump: moving("jump"), reveal: moving("reveal"), focus };

    let frame = 0;
    const observer = new ResizeObserver(() => {
      settle();
      // Mounting items from here would resize what is observed.
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(update);
    });
    observer.observe(elements.viewport);
    observer.observe(elements.sheet);
    return () => {
      observer.disconnect();
      cancelAnimationFrame(frame);
    };
  }, []);

  useLayoutEffect(update);
  useLayoutEffect(() => props.onSight?.(sight), [sight]);

  function holdClicked(event: MouseEvent) {
    const index = indexOf(event.target as Element);
    if (index !== null) scroller.current?.hold(index);
  }

  const length = Math.max(0, Math.min(sight.end, props.count) - sight.first);
  return (
    <section
      ref={viewport}
      class={`input-list ${props.class}`}
      aria-label={props.label}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
      onScroll={update}
      onClickCapture={holdClicked}
      onKeyDown={props.onKeyDown}
    >
      <div ref={track}>
        <ol ref={sheet}>
          {Array.from({ length }, (_, at) => sight.first + at).map((index) => (
            <li key={index} data-index={index} aria-posinset={index + 1} aria-setsize={props.count}>
              {props.children(index)}
            </li>
          ))}
        </ol>
      </div>
    </section>
  );
}

function indexOf(element: Element | null | undefined): number | null {
  const item = element?.closest<HTMLElement>("[data-index]");
  return item ? Number(item.dataset.index) : null;
}
