export interface DiffLine {
  change: "added" | "removed" | "kept" | "hunk";
  text: string;
}

const CHANGES: Record<string, DiffLine["change"]> = { "+": "added", "-": "removed", " ": "kept" };

/** Drops the two file names that may open a unified diff. Further down, `---` is a removed line. */
export function withoutFileHeader(diff: string): string {
  return diff.replace(/^---.*\n\+\+\+.*\n(?=@@)/, "");
}

export function diffLines(diff: string): DiffLine[] {
  return diff
    .replace(/\n$/, "")
    .split("\n")
    .map((line) => {
      const change = CHANGES[line[0] ?? " "];
      return change ? { change, text: line.slice(1) } : { change: "hunk", text: line };
    });
}
