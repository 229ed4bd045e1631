export const SLICE_CHARS = 16_000;
const LONGEST_ESCAPE = 64;

export interface Slice {
  start: number;
  end: number;
}

/** Cuts a text into pieces that are quick to lay out, after a line wherever there is one. */
export function sliceText(text: string, size = SLICE_CHARS): Slice[] {
  const slices: Slice[] = [];
  for (let start = 0; start < text.length; ) {
    const end = start + size >= text.length ? text.length : start + cutOf(text.slice(start, start + size));
    slices.push({ start, end });
    start = end;
  }
  return slices;
}

function cutOf(piece: string): number {
  const lineEnd = piece.lastIndexOf("\n");
  if (lineEnd >= 0) return lineEnd + 1;
  const lastEscape = piece.lastIndexOf("\x1b");
  if (lastEscape > 0 && piece.length - lastEscape < LONGEST_ESCAPE) return lastEscape;
  return /[\ud800-\udbff]/.test(piece.slice(-1)) ? piece.length - 1 : piece.length;
}
