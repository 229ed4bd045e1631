import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useShellLabels } from "./labels";

const NARROW = 680;
const LEAST_PANE = 300;
const KEY_STEPS: Record<string, number> = { ArrowLeft: 24, ArrowRight: -24 };

/** The ledger, and beside it the inspector. In a narrow cell the inspector covers it. */
export function Split({ children, side }: { children: ComponentChildren; side: ComponentChildren }) {
  const labels = useShellLabels();
  const element = useRef<HTMLDivElement>(null);
  const pane = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  const [share, setShare] = useState(0.42);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth((old) => entry?.contentRect.width || old));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);

  const covers = Boolean(side) && width > 0 && width < NARROW;
  const hadFocus = element.current?.matches(":focus-within");
  useLayoutEffect(() => {
    if (covers && hadFocus) pane.current?.focus({ preventScroll: true });
  }, [covers]);

  const clamp = (pixels: number) => Math.round(Math.max(LEAST_PANE, Math.min(pixels, width - LEAST_PANE)));
  const sideWidth = clamp(share * width);
  const resize = (pixels: number) => setShare(clamp(pixels) / width);

  return (
    <div ref={element} class="shell-split">
      <div class="shell-main" inert={covers}>
        {children}
      </div>
      {side && !covers && (
        <hr
          class="shell-divider"
          tabIndex={0}
          aria-label={labels.divider}
          aria-orientation="vertical"
          aria-valuenow={sideWidth}
          aria-valuemin={LEAST_PANE}
          aria-valuemax={clamp(width)}
          onKeyDown={(event) => {
            const step = KEY_STEPS[event.key];
            if (!step) return;
            event.preventDefault();
            resize(sideWidth + step);
          }}
          onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
          onPointerMove={(event) => {
            if (!event.currentTarget.hasPointerCapture(event.pointerId) || !element.current) return;
            resize(element.current.getBoundingClientRect().right - event.clientX);
          }}
        />
      )}
      {side && (
        <div
          ref={pane}
          class="shell-side"
          tabIndex={-1}
          data-covers={covers || undefined}
          style={{ width: covers ? "100%" : `${sideWidth}px` }}
        >
          {side}
        </div>
      )}
    </div>
  );
}
