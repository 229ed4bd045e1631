/** A one-line preview of Markdown, without the marks that mean nothing on one line. */
export function withoutMarkdown(preview: string): string {
  return preview
    .replace(/(^| )#{1,6} (?=\S)/g, (mark, space) => (space && mark === " # " ? mark : space))
    .replace(/(^|[\s(])\*\*(?=\S)(.*?\S)\*\*(?!\w)/g, "$1$2")
    .replace(/ ?\|(?: ?:?-{3,}:? ?\|)+/g, "");
}
