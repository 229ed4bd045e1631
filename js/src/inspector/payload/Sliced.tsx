import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { useHitPattern } from "../../common/Marked";
import { useEntity } from "../entity";
import { hasHit } from "./hits";
import { type Slice, sliceText } from "./slices";

const EAGER_SLICES = 4;
const PLACEHOLDER_PX = 3000;

interface Props {
  text: string;
  /** Must depend on nothing but its arguments. */
  draw(text: string, slice: Slice, query: string): ComponentChildren;
}

/** Draws a text's start and end at once, and each slice between them when it is scrolled near. */
export function Sliced({ text, draw }: Props) {
  const { query } = useEntity();
  const pattern = useHitPattern(query);
  return useMemo(() => {
    const slices = sliceText(text);
    return (
      <>
        {slices.map((slice, index) => (
          <WhenNear
            key={slice.start}
            eager={index < EAGER_SLICES || index === slices.length - 1}
            hasHit={hasHit(text.slice(slice.start, slice.end), pattern)}
            draw={() => draw(text, slice, query)}
          />
        ))}
      </>
    );
  }, [text, draw, query, pattern]);
}

interface NearProps {
  eager: boolean;
  /** The inspector then finds it, and has it drawn. */
  hasHit: boolean;
  /** Until it is drawn. */
  height?: number;
  draw(): ComponentChildren;
}

export function WhenNear({ eager, hasHit, height = PLACEHOLDER_PX, draw }: NearProps) {
  const [near, setNear] = useState(eager);
  const element = useRef<HTMLDivElement>(null);
  const drawn = near || eager;

  useEffect(() => {
    if (drawn || !element.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNear(true),
      {
        root: element.current.closest(".inspector-region, .input-list, .inspector-panel, [data-scroller]"),
        rootMargin: "1000px",
      },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [drawn]);

  const waiting = {
    style: { height: `${height}px` },
    "data-has-hit": hasHit || undefined,
    onClick: () => setNear(true),
  };
  return (
    <div ref={element} {...(!drawn && waiting)}>
      {drawn && draw()}
    </div>
  );
}
