const MOST_MARKS = 500;

export function hitPattern(query: string): RegExp {
  return new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"), "giu");
}

/** Shows `text` with the case-blind occurrences of `query` marked. */
export function Marked({ text, query }: { text: string; query: string }) {
  if (!query) return <>{text}</>;
  const parts = [];
  let end = 0;
  for (const hit of text.matchAll(hitPattern(query))) {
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
