/**
 * Follows a press on the element that handles it, wherever the pointer goes, until it is let go.
 * A second finger cancels it.
 */
export function followDrag(
  press: PointerEvent,
  onMove: (dx: number, dy: number) => void,
  onEnd?: (released: boolean) => void,
): void {
  const element = press.currentTarget as HTMLElement;
  const listening = new AbortController();
  const { signal } = listening;
  const end = (event: Event) => {
    listening.abort();
    onEnd?.(event.type === "pointerup");
  };
  const move = (event: PointerEvent) => onMove(event.clientX - press.clientX, event.clientY - press.clientY);
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, { signal });
  element.addEventListener("pointerup", end, { signal });
  element.addEventListener("pointerdown", (event) => event.pointerId !== press.pointerId && end(event), {
    signal,
  });
  element.addEventListener("pointercancel", end, { signal });
}
