import { useRef } from "preact/hooks";
import { type Viewport, type Zoom, zoomTo } from "./viewport";

type Fingers = [number, number];

const LEAST_APART = 10;

/** Keeps what was under two fingers under them, which both zooms and pans. */
export function zoomByPinch(view: Viewport, from: Fingers, to: Fingers): Zoom | null {
  const apart = ([a, b]: Fingers) => Math.max(LEAST_APART, Math.abs(a - b));
  const middle = ([a, b]: Fingers) => (a + b) / 2;
  const edge = (position: number) =>
    view.positionAt(middle(from)) + ((position - view.positionAt(middle(to))) * apart(from)) / apart(to);
  return zoomTo(view.scale, [edge(view.window[0]), edge(view.window[1])]);
}

/** A handler for the start and each move of a touch. */
export function usePinch(view: Viewport, onZoom: (zoom: Zoom | null) => void): (event: TouchEvent) => void {
  const start = useRef<{ view: Viewport; fingers: Fingers } | null>(null);
  return ({ type, touches, currentTarget }) => {
    const { left } = (currentTarget as HTMLElement).getBoundingClientRect();
    if (touches.length !== 2) return;
    const fingers = Array.from(touches, ({ clientX }) => clientX - left) as Fingers;
    if (type === "touchstart") start.current = { view, fingers };
    else if (start.current) onZoom(zoomByPinch(start.current.view, start.current.fingers, fingers));
  };
}
