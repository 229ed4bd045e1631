import { firstHitIn } from "../../common/pattern";

// biome-ignore lint/suspicious/noControlCharactersInRegex: it starts a terminal's style
const STYLE = /\x1b\[[\d;]*m/g;
const JSON_ESCAPES = /(?:\\u[\da-fA-F]{4}|\\["\\/bfnrt])+/g;

/** Whether a text has a hit once it is drawn: without terminal styles, and as JSON without its escapes. */
export function hasHit(text: string, pattern: RegExp | null): boolean {
  if (!pattern) return false;
  const isIn = (each: string) => firstHitIn(each.replace(STYLE, ""), pattern) >= 0;
  return isIn(text) || (text.includes("\\") && isIn(text.replace(JSON_ESCAPES, unescaped)));
}

function unescaped(escapes: string): string {
  return JSON.parse(`"${escapes}"`);
}
