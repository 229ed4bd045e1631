/** A search's regular expression. People write it as in Python, so that it means the same in a report. */

const WORD = "\\p{L}\\p{N}_";
const IN_SET: Record<string, string> = { "\\w": WORD, "\\d": "\\p{Nd}", "\\-": "\\-" };
const OUTSIDE: Record<string, string> = {
  "\\w": `[${WORD}]`,
  "\\W": `[^${WORD}]`,
  "\\d": "\\p{Nd}",
  "\\D": "\\P{Nd}",
  "\\b": `(?:(?<=[${WORD}])(?![${WORD}])|(?<![${WORD}])(?=[${WORD}]))`,
  "\\B": `(?:(?<=[${WORD}])(?=[${WORD}])|(?<![${WORD}])(?![${WORD}]))`,
  "\\A": "(?<![^])",
  "\\Z": "(?![^])",
  "(?P<": "(?<",
  "{": "\\{",
  "}": "\\}",
  "]": "\\]",
  // Only a line feed ends a line.
  ".": "[^\\n]",
  "^": "(?<![^\\n])",
  $: "(?![^\\n])",
};
const FLAGS = /^\(\?([ims]+)\)/;
const TOKENS = /\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<|\(\?P=\w+\)|\{\d*,\d*\}|\{\d+\}|[{}\].^$]/gsu;

/** Python lets any sign be escaped, and JavaScript only some. */
function escaped(token: string): string {
  return /^\\[^\da-z]/i.test(token) ? `\\u{${token.codePointAt(1)?.toString(16)}}` : token;
}

function translated(token: string): string {
  if (token.startsWith("[")) {
    const inner = (each: string) => (each === "]" ? "\\]" : (IN_SET[each] ?? escaped(each)));
    return `${token.slice(0, -1).replace(/\\.|\]/gsu, inner)}]`;
  }
  if (token.startsWith("(?P=")) return `\\k<${token.slice(4, -1)}>`;
  return OUTSIDE[token] ?? escaped(token.replace("{,", "{0,"));
}

/** Null for a bad one. */
export function patternOf(source: string): RegExp | null {
  const dotIsAll = FLAGS.exec(source)?.[1]?.includes("s");
  const own = source
    .replace(FLAGS, "")
    // It finds the same from a line's start. Tried at each character, it is quadratic.
    .replace(/^\.\*(?!\?)/, "^.*")
    .replace(TOKENS, (token) => (token === "." && dotIsAll ? "[^]" : translated(token)));
  try {
    return new RegExp(own, "giu");
  } catch {
    return null;
  }
}

/** An empty match is no hit. */
export function* matchesOf(pattern: RegExp, text: string): Generator<RegExpExecArray> {
  for (const match of text.matchAll(pattern)) if (match[0]) yield match;
}

/** Where a text's first hit starts, or -1. */
export function firstHitIn(text: string, pattern: RegExp | null): number {
  const [first] = pattern ? matchesOf(pattern, text) : [];
  return first?.index ?? -1;
}
