import { useLayoutEffect, useMemo, useReducer, useRef } from "preact/hooks";
import type { ModeProps } from "../common/modes";
import { LedgerModel } from "./model";

/** Ties a ledger's model to the frames and to its scrolling element. */
export function useLedger({ source, frame, place }: ModeProps) {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const model = useMemo(
    () =>
      new LedgerModel(
        (viewport) => source.call("window", viewport),
        () => redraw(undefined),
        place.current,
      ),
    [source],
  );
  const scroller = useRef<HTMLDivElement>(null);
  model.show(frame);

  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element) return;
    let wasHidden = true;
    const observer = new ResizeObserver(() => {
      if (element.clientHeight) model.resized(element.clientHeight, wasHidden);
      wasHidden = !element.clientHeight;
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, [model]);

  // In the same frame as the rows' new places, so that nothing is seen to move.
  useLayoutEffect(() => {
    const scrollTop = model.takeScrollWrite();
    if (scrollTop !== null && scroller.current) scroller.current.scrollTop = scrollTop;
    if (model.place !== undefined) place.current = model.place;
  });

  return { model, scroller };
}
