import { Marked, useHitPattern } from "./Marked";
import { firstHitIn } from "./pattern";

const KEPT_BEFORE_HIT = 4;

/** Where the first hit of `query` is in a text, or -1. */
export function useFirstHit(query: string): (text: string | null) => number {
  const pattern = useHitPattern(query);
  return (text) => (text ? firstHitIn(text, pattern) : -1);
}

/** Tidies a text, unless that would take away its hit of `query`. */
export function useTidied(query: string): (text: string, tidy: (text: string) => string) => string {
  const firstHit = useFirstHit(query);
  return (text, tidy) => {
    const tidied = tidy(text);
    return firstHit(tidied) < 0 && firstHit(text) >= 0 ? text : tidied;
  };
}

/** A narrow ledger drops most of what comes before the first hit, which would push it out of sight. */
export function Preview({ text, query }: { text: string; query: string }) {
  const before = [...text.slice(0, Math.max(0, useFirstHit(query)(text)))];
  const far = before.length > 2 * KEPT_BEFORE_HIT ? before.slice(0, -KEPT_BEFORE_HIT).join("") : null;
  return (
    <>
      {far && (
        <span class="row-far">
          <span>{far}</span>
        </span>
      )}
      <Marked text={text.slice(far?.length)} query={query} />
    </>
  );
}
