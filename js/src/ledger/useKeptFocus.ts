import { useLayoutEffect } from "preact/hooks";

/** Rows come and go as the ledger scrolls. The grid holds the focus while the cursor's row is away. */
export function useKeptFocus(element: preact.RefObject<HTMLElement | null>, isCursor: boolean): void {
  useLayoutEffect(() => {
    const row = element.current;
    const grid = row?.closest<HTMLElement>("[role=grid]");
    if (isCursor && grid?.matches(":focus-within")) row?.focus({ preventScroll: true });
  }, [element, isCursor]);
  useLayoutEffect(() => {
    const row = element.current;
    const grid = row?.closest<HTMLElement>("[role=grid]");
    return () => {
      if (row?.matches(":focus-within")) grid?.focus({ preventScroll: true });
    };
  }, [element]);
}
