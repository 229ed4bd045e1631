import type { Fold, Row } from "../source/protocol";

/** The row that a key moves the cursor to, or null for a key that moves nothing. */
export function cursorAfter(key: string, cursor: number | null, visible: [number, number], total: number) {
  const [first, end] = visible;
  const page = Math.max(1, end - first - 2);
  const moves: Record<string, number> = {
    ArrowDown: cursor === null ? first : cursor + 1,
    ArrowUp: cursor === null ? end - 1 : cursor - 1,
    PageDown: (cursor ?? end - 1) + page,
    PageUp: (cursor ?? first) - page,
    Home: 0,
    End: total - 1,
  };
  const to = moves[key];
  return to === undefined || !total ? null : Math.max(0, Math.min(to, total - 1));
}

/** Left folds the innermost fold that a row heads, and Right opens the outermost. */
export function foldFor(key: string, row: Row): Fold | null {
  const folds = row.folded ? [row.folded.fold] : row.folds;
  const fold =
    key === "ArrowLeft"
      ? folds.findLast((each) => !each.folded)
      : key === "ArrowRight" && folds.find((each) => each.folded);
  return fold ? { ...fold, folded: !fold.folded } : null;
}
