const LINES = 6;
const CHARS = 360;
const LINE_PX = 18;
const CHARS_PER_LINE = 48;
const FRAME_PX = 38;

/** The start of a long text. Null for one so short that cutting it would save little. */
export function clamped(text: string): string | null {
  if (text.length <= 1.5 * CHARS && text.trimEnd().split("\n").length <= LINES + 2) return null;
  const start = text.slice(0, CHARS).split("\n", LINES).join("\n");
  return start.replace(/[\ud800-\udbff]$/, "").trimEnd();
}

/** A guess at a clamped message's height, until it is measured. */
export function estimatedHeight(chars: number): number {
  return FRAME_PX + LINE_PX * Math.min(LINES + 2, Math.ceil(chars / CHARS_PER_LINE));
}
