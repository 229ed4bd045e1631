/** A one-line preview of Markdown, without the marks that mean nothing on one line. */
export function withoutMarkdown(preview: string): string {
  return preview
    .replace(/(^| )#{1,6} (?=\S)/g, (mark, space) => (space && mark === " # " ? mark : space))
    .replace(/(^|[\s(])\*\*(?=\S)(.*?\S)\*\*(?!\w)/g, "$1$2")
    .replace(/(?<!`)`([^`\s](?:[^`]*[^`\s])?)(?:`(?!`)|(?<=…)$)/g, "$1")
    .replace(/ ?\|(?: ?:?-{2,}:? ?\|)+/g, "");
}

/** A preview of what a harness injected, without the tags that it came wrapped in. */
export function withoutTags(preview: string): string {
  if (!/^<[a-z]+[_ -][a-z_ -]+>/i.test(preview)) return preview;
  return preview.replace(/(?: ?<\/?[a-z][a-z_ -]*> ?)+/gi, " ").trim() || preview;
}
