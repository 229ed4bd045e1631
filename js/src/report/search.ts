/** Case-blind search over the full text of records. It mirrors `_view/search.py`. */

import { matchesOf, patternOf } from "../common/pattern";
import { opensJson, withoutJson } from "../common/prose";
import type { Catalog } from "./catalog";
import type { Contents } from "./contents";
import { searchedTexts } from "./searched";
import type { Filters } from "./state";
import { casefold, lengthOf, oneLine, sliceOf, withoutEscapes } from "./text";

const [BEFORE, AFTER, LONGEST, JSON_AFTER] = [30, 140, 200, 2000];
const SLICE_MS = 25;
// A harness's line numbers and tags, which would crowd out the words around a hit.
const CLUTTER =
  /\n *\d+→|\n +\d+\t|<\/?(?:system-reminder|tool_use_error|persisted-output|(?:local-)?command-[a-z]+)>/g;

type Asked = Pick<Filters, "query" | "regex">;

export class Finder {
  protected readonly needle: string;
  protected readonly pattern: RegExp | null;

  constructor(protected readonly asked: Asked) {
    this.needle = casefold(asked.query);
    this.pattern = asked.regex ? patternOf(asked.query) : null;
  }

  /** The first hit's start and length, in code points. */
  spanIn(text: string): [number, number] | null {
    if (this.pattern) {
      const [match] = matchesOf(this.pattern, text);
      return match ? [lengthOf(text.slice(0, match.index)), lengthOf(match[0])] : null;
    }
    const folded = casefold(text);
    const at = folded.indexOf(this.needle);
    return at < 0 ? null : [unfoldedIndex(text, lengthOf(folded.slice(0, at))), lengthOf(this.asked.query)];
  }

  /** The text around its first hit. */
  around(text: string): string | null {
    const span = this.spanIn(text);
    if (!span) return null;
    const named = isJson(text) ? oneLine(withoutJson(sliceOf(text, 0, span[0] + span[1] + JSON_AFTER))) : "";
    const within = this.spanIn(named);
    const [at, length] = within ?? span;
    return aroundHit(within ? named : text, at, at + Math.min(length, LONGEST));
  }
}

export class Search extends Finder {
  readonly hits = new Set<number>();
  /** How many records were searched, so that none is searched twice. */
  private done = 0;

  constructor(
    asked: Asked,
    private readonly catalog: Catalog,
    private readonly contents: Contents,
  ) {
    super(asked);
  }

  serves({ query, regex }: Asked): boolean {
    return query === this.asked.query && regex === this.asked.regex;
  }

  /** Searches all agents, letting the page draw in between. Gives up, with false, once `goOn` says so. */
  async cover(goOn: (share: number) => boolean): Promise<boolean> {
    const { kind } = this.catalog.records;
    let deadline = performance.now() + SLICE_MS;
    for (; this.needle && this.done < kind.length; this.done++) {
      if (performance.now() > deadline) {
        await nextTask();
        if (!goOn(this.done / kind.length)) return false;
        deadline = performance.now() + SLICE_MS;
      }
      if (kind[this.done] !== "event" && (await this.matches(this.done))) this.hits.add(this.done);
    }
    return true;
  }

  /** The text around a record's hit. Null where its row already shows the hit. */
  async snippet(record: number): Promise<string | null> {
    if (!this.needle || (await this.rowMatches(record))) return null;
    for (const text of await this.textsOf(record)) {
      const around = this.around(text);
      if (around !== null) return around || null;
    }
    return null;
  }

  private async matches(record: number): Promise<boolean> {
    // A preview is cut and on one line, so a pattern may match it and not the text.
    if (!this.pattern && (await this.rowMatches(record))) return true;
    return (await this.textsOf(record)).some((text) => this.spanIn(text));
  }

  private async rowMatches(record: number): Promise<boolean> {
    const { preview, result } = await this.contents.row(record);
    // Only a hit near the start of a preview is sure to be in sight.
    const shown = [
      this.catalog.records.name[record],
      sliceOf(preview, 0, 2 * BEFORE),
      sliceOf(result ?? "", 0, BEFORE),
    ];
    return shown.some((text) => text && this.spanIn(text));
  }

  private async textsOf(record: number): Promise<string[]> {
    const { target = "" } = await this.contents.entry({ isRecord: true, index: record });
    const texts = [
      ...(await searchedTexts(this.contents, record)),
      this.catalog.records.name[record] ?? "",
      target,
    ];
    return texts.map((text) => (text.includes("\x1b") ? withoutEscapes(text) : text));
  }
}

function isJson(text: string): boolean {
  try {
    return opensJson(text) && Boolean(JSON.parse(text));
  } catch {
    return false;
  }
}

function aroundHit(text: string, at: number, end: number): string {
  const before = [...`\n${sliceOf(text, Math.max(0, at - 2 * BEFORE), at)}`.replace(CLUTTER, " ")];
  const after = sliceOf(text, end, end + AFTER).replace(CLUTTER, " ");
  return (at > BEFORE ? "…" : "") + oneLine(before.slice(-BEFORE).join("") + sliceOf(text, at, end) + after);
}

/** Case folding lengthens some letters, such as ß, which moves all that follows. */
function unfoldedIndex(text: string, foldedIndex: number): number {
  for (let at = foldedIndex; ; ) {
    const excess = lengthOf(casefold(sliceOf(text, 0, at))) - foldedIndex;
    if (excess <= 2) return at;
    at -= Math.floor(excess / 3);
  }
}

/** Unlike a timer, it is not slowed in a tab that is out of sight. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}
