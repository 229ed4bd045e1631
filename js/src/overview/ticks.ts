import { timeParts } from "../common/format";
import { foldAround } from "./folds";
import { ordinalReading } from "./readings";
import type { Viewport } from "./viewport";

export interface Tick {
  x: number;
  label: string;
}

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const TIME_STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].map((count) => count * SECOND),
  ...[1, 2, 5, 10, 15, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
];
const SPACING = 84;
const CHARACTER_WIDTH = 6.2;

/** The time at the left of the view, whose date is pinned beside the axis. */
export function firstTime(view: Viewport): number {
  return view.scale.timeAt(view.window[0]);
}

/** Labels that start at their tick and never collide. One on a new day carries its date. */
export function axisTicks(view: Viewport, tz: string, untimed: boolean): Tick[] {
  const least = SPACING / view.pixelsPerUnit;
  const equal = view.scale.mode === "equal";
  const step = equal
    ? roundStep(least)
    : (TIME_STEPS.find((ms) => ms >= least) ?? roundStep(least / DAY) * DAY);
  const stops = equal ? slotStops(view, step) : clockStops(view, step, tz);
  const [first, last] = [firstTime(view), view.scale.timeAt(view.window[1])];
  const precision = equal ? Math.min(SECOND, (last - first) / Math.max(1, stops.length)) : step;

  const ticks: Tick[] = [];
  let day = timeParts(first, tz).date;
  let free = 0;
  for (const { x, time } of stops) {
    const { date, clock, millis } = timeParts(time, tz);
    const reading =
      precision < SECOND ? `${clock}.${millis}` : precision < MINUTE ? clock : clock.slice(0, 5);
    const shortDate = date.slice(0, 4) === day.slice(0, 4) ? date.slice(5) : date;
    const label = untimed ? ordinalReading(time) : date === day ? reading : `${shortDate} ${reading}`;
    const right = x + 4 + label.length * CHARACTER_WIDTH;
    if (x < free || right > view.width) continue;
    ticks.push({ x, label });
    free = right + 8;
    day = date;
  }
  return ticks;
}

/** The least of 1, 2, 5, 10, 20 and so on that reaches `least`. */
function roundStep(least: number): number {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

function slotStops({ scale, window: [from, to], xOf }: Viewport, step: number) {
  const stops = [];
  for (let slot = Math.ceil(from / step) * step; slot < to; slot += step) {
    stops.push({ x: xOf(slot), time: scale.timeAt(slot) });
  }
  return stops;
}

/** Round times on the zone's own clock. One that falls in a fold moves to where work resumes. */
function clockStops({ scale, window: [from, to], xOf }: Viewport, step: number, tz: string) {
  const stops = [];
  for (let position = from; position <= to; ) {
    const earliest = scale.timeAt(position);
    const offset = zoneOffset(earliest, tz);
    const round = Math.ceil((earliest + offset) / step) * step - offset;
    const time = foldAround(scale.folds, round)?.[1] ?? round;
    const found = Math.max(position, scale.positionOf(time));
    stops.push({ x: xOf(found), time });
    position = found + step * 0.75;
  }
  return stops;
}

function zoneOffset(time: number, tz: string): number {
  const { date, clock, millis } = timeParts(time, tz);
  return Date.parse(`${date}T${clock}.${millis}Z`) - Math.trunc(time) || 0;
}
