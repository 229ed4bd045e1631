import type { AgentInfo } from "../source/protocol";

/** Go before an estimate, and before a lower bound. */
export const [ABOUT, AT_LEAST] = ["≈ ", "≥ "];

const grouped = new Intl.NumberFormat("en-US");
const cents = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

export function formatCount(count: number): string {
  return grouped.format(count);
}

/** In English. */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatCompact(count: number): string {
  return compact.format(count);
}

/** Small amounts get more decimals, and never round to nothing. It mirrors `_analysis/words.py`. */
export function formatDollars(usd: number): string {
  if (usd >= 0.1 || usd === 0) return `$${cents.format(usd)}`;
  return `$${Math.max(usd, 1e-6).toFixed(usd >= 5e-4 ? 4 : 6)}`;
}

/** A duration at a glance: "840 ms", "3.69 s", "2 min 05 s". */
export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(ms < 9995 ? 2 : 1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${twoDigits(seconds % 60)} s`;
  const minutes = Math.round(seconds / 60);
  if (minutes < 2880) return `${Math.floor(minutes / 60)} h ${twoDigits(minutes % 60)} min`;
  const hours = Math.round(minutes / 60);
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** A duration to the millisecond. */
export function formatExactDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  const exact = `${(ms / 1000).toFixed(3)} s`;
  return ms < 60_000 ? exact : `${exact} (${formatDuration(ms)})`;
}

function twoDigits(value: number): string {
  return String(value).padStart(2, "0");
}

interface TimeParts {
  /** "2026-10-01" */
  date: string;
  /** "09:05:03" */
  clock: string;
  /** "042" */
  millis: string;
  /** "UTC", "GMT+8" */
  zone: string;
}

const clocks = new Map<string, Intl.DateTimeFormat>();

export function timeParts(ms: number, tz: string): TimeParts {
  const clock =
    clocks.get(tz) ??
    new Intl.DateTimeFormat("en-US", {
      timeZone: tz,
      hourCycle: "h23",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      second: "2-digit",
      fractionalSecondDigits: 3,
      timeZoneName: "short",
    });
  clocks.set(tz, clock);
  const part = Object.fromEntries(clock.formatToParts(ms).map(({ type, value }) => [type, value]));
  return {
    date: `${part.year}-${part.month}-${part.day}`,
    clock: `${part.hour}:${part.minute}:${part.second}`,
    millis: `${part.fractionalSecond}`,
    zone: `${part.timeZoneName}`,
  };
}

/** "2026-10-01 09:05:03.042 UTC" */
export function formatTime(ms: number, tz: string): string {
  const { date, clock, millis, zone } = timeParts(ms, tz);
  return `${date} ${clock}.${millis} ${zone}`;
}

export function agentName(agent: AgentInfo, mainAgent: string): string {
  return agent.label ?? (agent.parent === null ? mainAgent : agent.id.slice(0, 8));
}
