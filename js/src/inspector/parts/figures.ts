import type { RequestFacts, Usage } from "../../source/protocol";

export interface Interval {
  start: number | null;
  end: number | null;
  took_ms?: number | null;
}

export function durationOf({ start, end, took_ms = null }: Interval): number | null {
  return start === null || end === null ? took_ms : end - start;
}

/** Where `part` lies within `whole`, as shares of it. Null unless both are timed. */
export function placeWithin(part: Interval, whole: Interval): { offset: number; length: number } | null {
  const span = durationOf(whole);
  const lead = durationOf({ start: whole.start, end: part.start });
  const length = durationOf(part);
  return span && lead !== null && length !== null ? { offset: lead / span, length: length / span } : null;
}

/** Usage with what follows from it. A figure is null unless the log recorded what it needs. */
export function tokenFigures(usage: Usage) {
  const { input_tokens: input, output_tokens: output } = usage;
  const { cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite } = usage;
  return {
    input,
    // Many providers have no cache writes to report, so only the reads are needed.
    fresh: input === null || cacheRead === null ? null : input - cacheRead - (cacheWrite ?? 0),
    cacheRead,
    cacheWrite,
    hitRate: input && cacheRead !== null ? cacheRead / input : null,
    output,
    reasoning: usage.reasoning_tokens,
    total: input === null || output === null ? null : input + output,
  };
}

export function tokensPerSecond(
  { usage, decode_ms }: RequestFacts,
  tokens = usage.output_tokens,
): number | null {
  return decode_ms && tokens !== null ? (tokens * 1000) / decode_ms : null;
}

/** Never rounds a partial share to none or all. */
export function formatShare(share: number): string {
  if (share === 0 || share === 1) return `${share * 100}%`;
  const percent = share * 100;
  return `${(share < 1 ? Math.min(99.9, Math.max(0.1, percent)) : percent).toFixed(1)}%`;
}
