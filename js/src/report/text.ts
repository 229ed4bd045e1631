/** Text as Python sees it, so that a report finds and cuts what the kernel does. */

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const ESCAPES = /\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|[\x00-\x08\x0e-\x1f\x7f-\x9f]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Python counts them as white space
const SPACES = /[\p{White_Space}\x1c-\x1f]+/u;
const PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;
// Capitals would make the dotless i an ordinary one.
const BEYOND_ASCII = /[\x80-\u0130\u0132-\uffff]+/g;

/** `str.casefold`. The way through capitals turns ß into ss, and parts ligatures. */
export function casefold(text: string): string {
  return text
    .toLowerCase()
    .replace(BEYOND_ASCII, (letters) => letters.toUpperCase().toLowerCase().replaceAll("ς", "σ"));
}

export function withoutEscapes(text: string): string {
  return text.replace(ESCAPES, "");
}

export function oneLine(text: string): string {
  const spaced = (each: string) => each.split(SPACES).filter(Boolean).join(" ");
  return spaced(withoutEscapes(spaced(text)));
}

/** In code points. */
export function lengthOf(text: string): number {
  return text.length - (text.match(PAIRS)?.length ?? 0);
}

/** By code points. */
export function sliceOf(text: string, start: number, stop: number): string {
  const advance = (from: number, points: number) => {
    let offset = from;
    for (let left = points; left > 0 && offset < text.length; left--) {
      offset += (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1;
    }
    return offset;
  };
  const first = advance(0, start);
  return text.slice(first, advance(first, stop - start));
}
