/** A line of a listing, with its numbers before and after the change where those are known. */
export interface Line {
  change: "added" | "removed" | "kept" | "hunk" | "note";
  text: string;
  before?: number;
  after?: number;
}

const CHANGES: Record<string, Line["change"]> = { "+": "added", "-": "removed", " ": "kept", "\\": "note" };
const PLACED = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

/** Drops the two file names that may open a unified diff. Further down, `---` is a removed line. */
export function withoutFileHeader(diff: string): string {
  return diff.replace(/^---.*\n\+\+\+.*\n(?=@@)/, "");
}

export function linesOf(text: string): string[] {
  return text.replace(/\r?\n$/, "").split(/\r?\n/);
}

export function diffLines(hunks: string): Line[] {
  let next: { before: number; after: number } | null = null;
  return linesOf(hunks).map((text) => {
    const change = CHANGES[text[0] ?? " "];
    if (!change) {
      const placed = PLACED.exec(text);
      next = placed && { before: Number(placed[1]), after: Number(placed[2]) };
      return { change: "hunk", text: text.replace(/^@@ @@ ?/, "") };
    }
    const line: Line = { change, text: text.slice(1) };
    if (next && (change === "kept" || change === "removed")) line.before = next.before++;
    if (next && (change === "kept" || change === "added")) line.after = next.after++;
    return line;
  });
}
