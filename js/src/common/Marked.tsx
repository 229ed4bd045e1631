const MOST_MARKS = 500;

/** Shows `text` with the case-blind occurrences of `query` marked. */
export function Marked({ text, query }: { text: string; query: string }) {
  if (!query) return <>{text}</>;
  const literal = query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const parts = [];
  let end = 0;
  for (const hit of text.matchAll(new RegExp(literal, "giu"))) {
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
