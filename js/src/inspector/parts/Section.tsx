import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useEntity } from "../entity";

interface Props {
  title: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, actions, children }: Props) {
  return (
    <section class="inspector-section">
      <div class="inspector-section-title">
        <h3>{title}</h3>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** A part of a summary that scrolls by itself, and opens at the first search hit. */
export function Region({ name, children }: { name: string; children: ComponentChildren }) {
  const { query } = useEntity();
  const element = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    const region = element.current;
    const hit = region?.querySelector("mark")?.getBoundingClientRect();
    if (!region || !hit) return;
    const { top, bottom, height } = region.getBoundingClientRect();
    if (hit.top < top || hit.bottom > bottom) region.scrollTop += hit.top - top - height / 2;
  }, [query]);

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
    <section ref={element} class="inspector-region" aria-label={name} tabIndex={0}>
      {children}
    </section>
  );
}
