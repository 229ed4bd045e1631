import { diffWordsWithSpace } from "diff";
import { SugarHigh, tokenize } from "sugar-high/core";
import { lang, languages } from "sugar-high/lang";
import { at } from "../../common/lists";
import type { Line } from "./diff";

/** A stretch of a line that is drawn in one way. */
export interface Run {
  text: string;
  token: string | undefined;
  changed: boolean;
  hit: boolean;
}

// Each character has a style: the index of its token's type, and these flags.
const CHANGED = 16;
const HIT = 32;
const COLOURED = new Set(["keyword", "string", "class", "entity", "comment"]);
// Beyond these a text is generated or rewritten, and colours would cost more than they tell.
const MOST_COLOURED_CHARS = 300_000;
const MOST_COMPARED_CHARS = 6000;
const MOST_WORD_EDITS = 120;
const LEAST_SHARED = 0.4;

/** By the file's extension, or its name where it has none. Also takes a language's own name. */
function grammarOf(path: string) {
  const id = lang(path.slice(path.search(/[^./\\]*$/)));
  return id === "plaintext" ? undefined : languages.find((language) => language.id === id);
}

/** The runs of each of some lines that follow each other. They always join to the line's own text. */
export function highlight(lines: Line[], path: string, hits: RegExp | null): Run[][] {
  const styles: Uint8Array[] = lines.map((line) => new Uint8Array(line.text.length));
  const indices = (...changes: Line["change"][]) =>
    lines.flatMap((line, index) => (changes.includes(line.change) ? [index] : []));
  /** Lets `paint` see some lines as one text. */
  function paintAsOne(chosen: number[], paint: (text: string, style: Uint8Array) => void) {
    const text = chosen.map((index) => at(lines, index).text).join("\n");
    const style = new Uint8Array(text.length);
    paint(text, style);
    let start = 0;
    for (const index of chosen) {
      styles[index] = style.subarray(start, start + at(lines, index).text.length);
      start += at(lines, index).text.length + 1;
    }
  }
  const grammar = grammarOf(path);
  const sides: Line["change"][] = indices("removed").length ? ["removed", "added"] : ["added"];
  for (const side of sides) {
    paintAsOne(indices(side, "kept"), (text, style) => {
      let end = 0;
      const tokens = grammar && text.length <= MOST_COLOURED_CHARS ? tokenize(text, grammar.config) : [];
      for (const [type, { length }] of tokens) {
        if (COLOURED.has(SugarHigh.TokenTypes[type] ?? "")) style.fill(type, end, end + length);
        end += length;
      }
      for (const hit of hits ? text.matchAll(hits) : [])
        style.fill(HIT, hit.index, hit.index + hit[0].length);
    });
  }
  for (const [removed, added] of replacements(lines)) markWords(lines, styles, removed, added);
  return lines.map((line, index) => runsOf(line.text, at(styles, index)));
}

/** Each stretch of removed lines, with the added ones that follow it. */
function* replacements(lines: Line[]): Generator<[number[], number[]]> {
  let next = 0;
  function take(change: Line["change"]) {
    const taken = [];
    for (; lines[next]?.change === change || lines[next]?.change === "note"; next++) {
      if (lines[next]?.change === change) taken.push(next);
    }
    return taken;
  }
  while (next < lines.length) {
    const [removed, added] = [take("removed"), take("added")];
    if (removed.length && added.length) yield [removed, added];
    else if (lines[next]?.change !== "removed") next++;
  }
}

function markWords(lines: Line[], styles: Uint8Array[], removed: number[], added: number[]) {
  const joined = (side: number[]) => side.map((index) => at(lines, index).text).join("\n");
  const [before, after] = [joined(removed), joined(added)];
  if (before.length + after.length > MOST_COMPARED_CHARS) return;
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_WORD_EDITS }) ?? [];
  const ink = (text: string) => text.replace(/\s/g, "").length;
  const shared = ink(parts.map((part) => (part.added || part.removed ? "" : part.value)).join(""));
  if (shared < LEAST_SHARED * Math.max(ink(before), ink(after))) return;
  for (const [side, other] of [
    [removed, "added"],
    [added, "removed"],
  ] as const) {
    const flags = parts
      .map((part) => (part[other] ? "" : (part.added || part.removed ? "x" : ".").repeat(part.value.length)))
      .join("");
    let start = 0;
    for (const index of side) {
      const style = at(styles, index);
      style.forEach((value, column) => {
        if (flags[start + column] === "x" && value !== HIT) style[column] = value | CHANGED;
      });
      start += style.length + 1;
    }
  }
}

function runsOf(text: string, style: Uint8Array): Run[] {
  const runs: Run[] = [];
  for (let start = 0, end = 1; start < text.length; end++) {
    const value = at(style, start);
    if (style[end] === value) continue;
    const token = value % CHANGED ? SugarHigh.TokenTypes[value % CHANGED] : undefined;
    runs.push({ text: text.slice(start, end), token, changed: (value & CHANGED) > 0, hit: value === HIT });
    start = end;
  }
  return runs;
}
