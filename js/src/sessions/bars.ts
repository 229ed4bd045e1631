import { at, clamp, countBelow, countUpTo } from "../common/lists";
import type { Bars, Cost, Part } from "./protocol";

/** The first and the last of some bars, or a time range. */
export type Pair = [number, number];

const TICK_SPACING = 76;
const CLOCK_STEPS = { minute: [1, 2, 5, 10, 15, 30, 60, 120], hour: [1, 2, 3, 6, 12, 24, 48] };
const UNIT_MS = { minute: 60_000, hour: 3_600_000 };

/** How far across the chart a bar starts, from 0 to 1. */
export function shareAt({ clock }: Bars, bar: number): number {
  return (at(clock, bar) - at(clock, 0)) / (at(clock, clock.length - 1) - at(clock, 0));
}

export function barAt({ clock }: Bars, share: number): number {
  const time = at(clock, 0) + share * (at(clock, clock.length - 1) - at(clock, 0));
  return clamp(countUpTo(clock, time) - 1, 0, clock.length - 2);
}

export function ordered(one: number, other: number): Pair {
  return one <= other ? [one, other] : [other, one];
}

/** Both ends are inclusive. */
export function rangeOf({ edges }: Bars, [first, last]: Pair): Pair {
  return [at(edges, first), at(edges, last + 1) - 1];
}

/** The bars that a range touches. The last is before the first where it touches none. */
export function barsIn({ edges }: Bars, [start, end]: Pair): Pair {
  return [
    Math.max(0, countUpTo(edges, start) - 1),
    Math.min(edges.length - 2, countBelow(edges, end + 1) - 1),
  ];
}

export function sumOf(parts: Part[]): Cost {
  const sum = (of: (cost: Cost) => number) => parts.reduce((total, { cost }) => total + of(cost), 0);
  const isBound = parts.some(({ cost }) => cost.estimate !== null);
  return {
    usd: sum(({ usd }) => usd),
    estimate: isBound ? sum(({ usd, estimate }) => estimate ?? usd) : null,
  };
}

/** Labels by their time: at round times of the clock, or under the middle of a day or more. */
export function ticksOf(bars: Bars, width: number, lang: string): Map<number, string> {
  const { unit, clock } = bars;
  const least = (TICK_SPACING * (clock.length - 1)) / width;
  const parts = { year: { year: "numeric" }, month: { year: "numeric", month: "short" } } as const;
  const spansYears = at(clock, clock.length - 1) - at(clock, 0) > 365 * 24 * UNIT_MS.hour;
  const day = { year: spansYears ? "numeric" : undefined, month: "short", day: "numeric" } as const;
  const shown = unit === "year" || unit === "month" ? parts[unit] : day;
  const date = new Intl.DateTimeFormat(lang, { ...shown, timeZone: "UTC" });
  const ticks = new Map<number, string>();
  clock.slice(0, -1).forEach((time, bar) => {
    if (unit === "minute" || unit === "hour") {
      const step = CLOCK_STEPS[unit].find((each) => each >= least) ?? Math.ceil(least);
      const reading = new Date(time).toISOString().slice(11, 16);
      if (time % (step * UNIT_MS[unit]) === 0)
        ticks.set(time, reading === "00:00" ? date.format(time) : reading);
    } else if (bar % Math.ceil(least) === 0) ticks.set((time + at(clock, bar + 1)) / 2, date.format(time));
  });
  return ticks;
}

/** "2026-10-01", with as much of the date and the clock as the unit needs. */
export function periodOf({ unit, clock }: Bars, bar: number): string {
  const length = { minute: 16, hour: 16, day: 10, week: 10, month: 7, year: 4 }[unit];
  return new Date(at(clock, bar)).toISOString().slice(0, length).replace("T", " ");
}

export function colourOf({ names }: Bars, series: number): string {
  return series < names.length || !names.length ? `var(--series-${series})` : "var(--quiet-bar)";
}
