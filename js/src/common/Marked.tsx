import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { matchesOf, patternOf } from "./pattern";

const MOST_MARKS = 500;

/** Whether the view's query is a regular expression. */
export const IsRegex = createContext(false);

// Every row and every line of a payload asks for the same one.
let latest: { query: string; regex: boolean; pattern: RegExp | null } | undefined;

/** What finds the hits of `query`. Null where there is none. */
export function useHitPattern(query: string): RegExp | null {
  const regex = useContext(IsRegex);
  if (!query) return null;
  if (latest?.query !== query || latest.regex !== regex) {
    const source = regex ? query : query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
    latest = { query, regex, pattern: patternOf(source) };
  }
  return latest.pattern;
}

/** Shows `text` with the case-blind hits of `query` marked. */
export function Marked({ text, query }: { text: string; query: string }) {
  const pattern = useHitPattern(query);
  if (!pattern) return <>{text}</>;
  const parts = [];
  let end = 0;
  for (const hit of matchesOf(pattern, text)) {
    parts.push(text.slice(end, hit.index), <mark>{hit[0]}</mark>);
    end = hit.index + hit[0].length;
    if (parts.length >= 2 * MOST_MARKS) break;
  }
  return (
    <>
      {parts}
      {text.slice(end)}
    </>
  );
}
