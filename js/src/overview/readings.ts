import { formatCount, timeParts } from "../common/format";
import type { Range } from "../source/protocol";

/** "09:05:03.042", with the date first where it is not that of `near`. */
export function clockReading(time: number, tz: string, near: number): string {
  const { date, clock, millis } = timeParts(time, tz);
  return `${date === timeParts(near, tz).date ? "" : `${date} `}${clock}.${millis}`;
}

/** "09:05:03 – 09:07:10", with milliseconds for a short range and dates for one that spans days. */
export function rangeReading([from, to]: Range, tz: string): string {
  const ends = [timeParts(from, tz), timeParts(to, tz)] as const;
  const spansDays = ends[0].date !== ends[1].date;
  return ends
    .map(({ date, clock, millis }) => {
      if (spansDays) return `${date.slice(5)} ${clock}`;
      return to - from < 10_000 ? `${clock}.${millis}` : clock;
    })
    .join(" – ");
}

export function ordinalReading(ordinal: number): string {
  return `#${formatCount(ordinal + 1)}`;
}
