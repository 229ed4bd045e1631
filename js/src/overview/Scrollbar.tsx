import { followDrag } from "./drag";
import { panByKey, zoomByKey } from "./gestures";
import { useLabels } from "./labels";
import { type Viewport, type Zoom, zoomTo } from "./viewport";

const SHORTEST_THUMB = 24;

interface Props {
  view: Viewport;
  /** The id of the plot. */
  controls: string;
  onZoom(zoom: Zoom | null): void;
}

export function Scrollbar({ view, controls, onZoom }: Props) {
  const { scale, width, zoomed } = view;
  const [from, to] = view.window;
  const span = to - from;
  const hidden = scale.length - span;
  const thumb = Math.max(SHORTEST_THUMB, (width * span) / scale.length);
  const share = zoomed ? from / hidden : 0;
  const left = share * (width - thumb);

  function press(event: PointerEvent) {
    if (event.button !== 0 || !zoomed) return;
    const x = event.clientX - (event.currentTarget as HTMLElement).getBoundingClientRect().left;
    const origin = x >= left && x <= left + thumb ? left : x - thumb / 2;
    const slide = (dx: number) => {
      const start = (hidden * (origin + dx)) / (width - thumb);
      onZoom(zoomTo(scale, [start, start + span]));
    };
    slide(0);
    followDrag(event, slide);
  }

  function pressKey(event: KeyboardEvent) {
    const panned = panByKey(view, event.key);
    const zoom = panned === undefined ? zoomByKey(view, event.key) : panned;
    if (zoom === undefined || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    onZoom(zoom);
  }

  return (
    <div
      class="overview-scrollbar"
      style={{ width: `${width}px` }}
      role="scrollbar"
      tabIndex={zoomed ? 0 : -1}
      aria-label={useLabels().scroll}
      aria-controls={controls}
      aria-orientation="horizontal"
      aria-valuenow={Math.round(share * 100)}
      aria-disabled={!zoomed}
      onPointerDown={press}
      onKeyDown={pressKey}
    >
      <div style={{ left: `${left}px`, width: `${thumb}px` }} />
    </div>
  );
}
