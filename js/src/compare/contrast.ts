import type { CallSummary } from "../source/protocol";

/** The words of a call's subject that the other's lacks, where marking them as a search hit marks only those. */
export function contrastOf(own: CallSummary, other: CallSummary): string {
  const [words, others] = [own.subject.split(" "), other.subject.split(" ")];
  const start = commonStart(words, others);
  const end = commonStart(words.slice(start).reverse(), others.slice(start).reverse());
  const middle = words.slice(start, words.length - end).join(" ");
  const line = [own.subject, own.path, own.result].join("\n").toLowerCase();
  return start + end > 0 && line.split(middle.toLowerCase()).length === 2 ? middle : "";
}

/** Whether two calls' lines say the same of what was asked for. */
export function readAlike(a: CallSummary, b: CallSummary): boolean {
  return (
    a.subject === b.subject && a.path === b.path && JSON.stringify(a.extent) === JSON.stringify(b.extent)
  );
}

function commonStart(a: string[], b: string[]): number {
  const at = a.findIndex((word, index) => word !== b[index]);
  return at < 0 ? a.length : at;
}
