import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Path } from "../../common/CallLine";
import { Marked } from "../../common/Marked";
import { useEntity } from "../entity";
import { bringIntoView } from "../Hits";

interface Props {
  title: string;
  /** The title is a file's. */
  isPath?: boolean | undefined;
  /** Log text beside the title. */
  note?: string | null | undefined;
  actions?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, isPath, note, actions, children }: Props) {
  const { query } = useEntity();
  return (
    <section class="inspector-section">
      <div class="inspector-section-title">
        <h3>{isPath ? <Path path={title} query={query} /> : title}</h3>
        <span class="inspector-cut inspector-note inspector-aside" title={note ?? undefined}>
          {note && <Marked text={note} query={query} />}
        </span>
        {actions}
      </div>
      {children}
    </section>
  );
}

interface RegionProps {
  name: string;
  /** It may take most of the inspector's height. */
  isTall?: boolean;
  children: ComponentChildren;
}

/** A part of a summary that scrolls by itself, and opens at the first search hit. */
export function Region({ name, isTall, children }: RegionProps) {
  const { query } = useEntity();
  const element = useRef<HTMLElement>(null);

  useLayoutEffect(() => {
    const hit = element.current?.querySelector("mark");
    if (element.current && hit) bringIntoView(hit, element.current);
  }, [query]);

  return (
    <section
      ref={element}
      class="inspector-region"
      data-tall={isTall || undefined}
      aria-label={name}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it
      tabIndex={0}
    >
      {children}
    </section>
  );
}
