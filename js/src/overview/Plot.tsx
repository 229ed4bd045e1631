import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Range } from "../source/protocol";
import { brushPixels, grabAt } from "./brush";
import type { Datasets } from "./datasets";
import { pressLeft, pressRight, type Stage, zoomByWheel } from "./gestures";
import { useLabels } from "./labels";
import type { Shape } from "./shapes";
import { useChart } from "./useChart";
import { usePinch } from "./usePinch";

export interface Point {
  x: number;
  y: number;
}

interface Props extends Omit<Stage, "chart" | "onClick"> {
  id: string;
  element: RefObject<HTMLDivElement | null>;
  datasets: Datasets;
  height: number;
  markerSize: number;
  binned: boolean;
  draft: Range | null;
  pointer: Point | null;
  hovered: Shape | null;
  onPointer(point: Point | null): void;
  onClick(point: Point): void;
  /** Returns whether the key meant something. */
  onKey(event: KeyboardEvent): boolean;
  /** The keyboard has left, or the pointer has taken over. */
  onKeysEnd(): void;
}

/** The chart, and the gestures on it. */
export function Plot(props: Props) {
  const { view, datasets, height, markerSize, range, pointer, hovered } = props;
  const labels = useLabels();
  const host = useRef<HTMLDivElement>(null);
  const chart = useChart(host);
  const latest = useRef(props);
  latest.current = props;

  useLayoutEffect(
    () => chart?.draw(datasets, view.width, height, markerSize),
    [chart, datasets, view.width, height, markerSize],
  );
  const brush = range && brushPixels(view, range);
  const dragging = props.draft !== null;
  useLayoutEffect(() => {
    if (!dragging) chart?.setBrush(brush);
  }, [chart, dragging, brush?.[0], brush?.[1]]);

  const pinch = usePinch(view, props.onZoom);

  function pointOf(event: MouseEvent): Point {
    const { left, top } = (event.currentTarget as HTMLElement).getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  function press(event: PointerEvent) {
    if (event.pointerType === "touch" && !event.isPrimary) return;
    props.onKeysEnd();
    const point = pointOf(event);
    const stage = (): Stage => ({ ...latest.current, chart, onClick: () => latest.current.onClick(point) });
    if (event.button === 0) pressLeft(event, point.x, stage);
    if (event.button === 2) pressRight(event, stage);
  }

  function wheel(event: WheelEvent) {
    const focused = props.element.current?.closest(".overview")?.matches(":focus-within");
    if (!event.ctrlKey && !event.metaKey && !focused) return;
    keep(event);
    props.onZoom(zoomByWheel(view, pointOf(event).x, event));
  }

  return (
    <div
      ref={props.element}
      id={props.id}
      class="overview-plot"
      style={{ height: `${height}px` }}
      role="application"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it takes keys, and the wheel once it has focus
      tabIndex={0}
      aria-label={labels.plot}
      aria-describedby={`${props.id}-keys`}
      aria-busy={chart === null}
      data-binned={props.binned}
      data-grab={pointer ? grabAt(brush, pointer.x, view.width) : "new"}
      data-over={dragging ? undefined : hovered?.type}
      onPointerDown={press}
      onPointerMove={(event) => props.onPointer(pointOf(event))}
      onPointerLeave={() => props.onPointer(null)}
      onTouchStart={pinch}
      onTouchMove={pinch}
      // A pinch may have begun as a brush, which the chart would go on showing.
      onTouchEnd={() => dragging || chart?.setBrush(brush)}
      onContextMenu={keep}
      onWheel={wheel}
      onKeyDown={(event) => props.onKey(event) && keep(event)}
      onBlur={props.onKeysEnd}
    >
      <div ref={host} class="overview-chart" aria-hidden="true" />
      <span id={`${props.id}-keys`} hidden>
        {labels.allKeys}
      </span>
    </div>
  );
}

/** Keeps an event from the browser and from the notebook. */
function keep(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}
