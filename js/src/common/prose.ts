/** Log text on one line, without the marks that mean nothing there. */

const BLOCK_MARKS =
  /^(?:#|>) |(?<!\S)(?:#{2,6}|#(?= [^a-z\d])|-{3,}) |```[\w+-]* ?| ?\|(?: ?:?-{2,}:? ?\|)+/g;
// As reasoning often starts. It would run into the sentence below it.
const BOLD_HEADING = /^\*\*([A-Z]\w* [^*]*\w)\*\* (?=[A-Z])/;
// Code comes first, since marks within it are its own. A preview's cut may have taken a closing mark.
const INLINE = new RegExp(
  [
    /`([^`\s](?:[^`]*[^`\s])?)(?:`|(?<=…)$)/,
    /(?<![\w*/])\*\*(?![\s*/])(.*?\S)(?:\*\*(?!\w)|(?<=…)$)/,
    /(?<![\w*/])\*(?=[a-z])([^*]*[^\s*])\*(?![\w*/.]\w)/,
    /(?<![\w\]])!?\[([^[\]]+)\]\([^\s()]+(?:\)|(?<=…)$)/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
const JSON_TOKEN = /"((?:[^"\\]|\\.)*)"?(\s*:\s*)?|[{}[\],]/g;
const JSON_ESCAPES = /(?:\\u[\da-fA-F]{4}|\\["\\/bfnrt])+/g;

export function withoutMarkdown(preview: string): string {
  const plain = preview
    .replace(BOLD_HEADING, "$1: ")
    .replace(BLOCK_MARKS, "")
    .replace(INLINE, (_, code, bold, italic, link) => code ?? withoutMarkdown(bold ?? italic ?? link));
  return plain.trim() || preview;
}

/** Of what a harness injected. */
export function withoutTags(preview: string): string {
  if (!/^<[a-z]+(?:[_ -][a-z_ -]+|[_-][^<>]+)>/i.test(preview)) return preview;
  return preview.replace(/(?: ?<\/?[a-z][a-z_ -]*(?:="[^<>]*)?> ?)+/gi, " ").trim() || preview;
}

export function opensJson(text: string): boolean {
  return /^\s*(?:\[\s*)?[{[]\s*"/.test(text);
}

/** JSON, or its start, as `name=value`. `_store/full_text.py` does the same. */
export function withoutJson(text: string): string {
  if (!opensJson(text)) return text;
  return text.replace(JSON_TOKEN, (_, inner, colon) =>
    inner === undefined ? " " : withoutJsonEscapes(inner) + (colon ? "=" : ""),
  );
}

export function withoutJsonEscapes(text: string): string {
  return text.replace(JSON_ESCAPES, (escapes) => JSON.parse(`"${escapes}"`));
}
