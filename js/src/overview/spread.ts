import type { Range } from "../source/protocol";

/** A bar at its true place, which may be too narrow to hit. */
export interface Wanted {
  left: number;
  right: number;
  narrowest: number;
}

/** How far a bar may stand from its true start. Marks at one instant get more: no zoom parts them. */
const FURTHEST = 12;
const FURTHEST_AT_ONE_INSTANT = 64;

/**
 * Widens the bars of one sub-row, given in order, and pushes close ones a pixel apart.
 * A crowd that is too dense for that stays at its true place.
 */
export function spread(bars: Wanted[], width: number): Range[] {
  const placed: Range[] = [];
  let crowd: { bar: Wanted; x: number }[] = [];
  let fits = true;
  let free = -Infinity;

  function settle() {
    const last = crowd.at(-1)?.bar;
    const overflow = last && last.right <= width ? Math.max(0, free - 1 - width) : 0;
    for (const { bar, x } of crowd) {
      const left = fits ? x - overflow : bar.left;
      placed.push([left, Math.max(left + bar.narrowest, bar.right)]);
    }
    crowd = [];
    fits = true;
  }

  for (const bar of bars) {
    if (bar.left >= free) settle();
    const x = Math.max(bar.left, free);
    fits &&= x - bar.left <= (bar.left === crowd.at(-1)?.bar.left ? FURTHEST_AT_ONE_INSTANT : FURTHEST);
    crowd.push({ bar, x });
    free = Math.max((fits ? x : bar.left) + bar.narrowest, bar.right) + 1;
    // A long bar takes up the push, and so ends the crowd.
    if (bar.right >= x + bar.narrowest) settle();
  }
  settle();
  return placed;
}
