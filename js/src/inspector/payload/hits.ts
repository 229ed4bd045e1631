import { firstHitIn } from "../../common/pattern";
import { withoutJsonEscapes } from "../../common/prose";

// biome-ignore lint/suspicious/noControlCharactersInRegex: it starts a terminal's style
const STYLE = /\x1b\[[\d;]*m/g;

/** Whether a text has a hit once it is drawn: without terminal styles, and as JSON without its escapes. */
export function hasHit(text: string, pattern: RegExp | null): boolean {
  if (!pattern) return false;
  const isIn = (each: string) => firstHitIn(each.replace(STYLE, ""), pattern) >= 0;
  return isIn(text) || (text.includes("\\") && isIn(withoutJsonEscapes(text)));
}
