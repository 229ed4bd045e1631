/** Case-blind search over the full text of records. It mirrors `_view/search.py`. */

import type { Catalog, Track } from "./catalog";
import type { Contents } from "./contents";
import { searchedTexts } from "./searched";
import { casefold, lengthOf, oneLine, sliceOf, withoutEscapes } from "./text";

const [BEFORE, AFTER] = [30, 140];
const SLICE_MS = 25;

export class Search {
  readonly hits = new Set<number>();
  private readonly needle: string;
  /** How many of each agent's marks were searched, so that nothing is searched twice. */
  private readonly done = new Map<Track, number>();

  constructor(
    readonly query: string,
    private readonly catalog: Catalog,
    private readonly contents: Contents,
  ) {
    this.needle = casefold(query);
  }

  /** Searches some agents, letting the page draw in between. Gives up, with false, once `goOn` says so. */
  async cover(tracks: Track[], goOn: (share: number) => boolean): Promise<boolean> {
    if (!this.query) return true;
    const total = tracks.reduce((sum, { marks }) => sum + marks.length, 0);
    let [before, deadline] = [0, performance.now() + SLICE_MS];
    for (const track of tracks) {
      for (const record of track.marks.slice(this.done.get(track))) {
        const done = this.done.get(track) ?? 0;
        if (performance.now() > deadline) {
          await nextTask();
          if (!goOn((before + done) / total)) return false;
          deadline = performance.now() + SLICE_MS;
        }
        if ((await this.rowMatches(record)) || (await this.firstMatch(record))) this.hits.add(record);
        this.done.set(track, done + 1);
      }
      before += track.marks.length;
    }
    return true;
  }

  /** The text around a record's hit. Null where its row already shows the hit. */
  async snippet(record: number): Promise<string | null> {
    if (!this.query || (await this.rowMatches(record))) return null;
    const match = await this.firstMatch(record);
    if (!match) return null;
    const at = unfoldedIndex(match.text, lengthOf(match.before));
    const start = Math.max(0, at - BEFORE);
    const around = oneLine(sliceOf(match.text, start, at + lengthOf(this.query) + AFTER));
    return (start > 0 ? `…${around}` : around) || null;
  }

  private async rowMatches(record: number): Promise<boolean> {
    const { preview, result } = await this.contents.row(record);
    // Only a hit near the start of a preview is sure to be in sight.
    const shown = [
      this.catalog.records.name[record],
      sliceOf(preview, 0, 2 * BEFORE),
      sliceOf(result ?? "", 0, BEFORE),
    ];
    return shown.some((text) => text && casefold(text).includes(this.needle));
  }

  /** The first text with a hit, and what precedes the hit once its case is folded. */
  private async firstMatch(record: number): Promise<{ text: string; before: string } | null> {
    for (const whole of await searchedTexts(this.contents, record)) {
      const text = whole.includes("\x1b") ? withoutEscapes(whole) : whole;
      const folded = casefold(text);
      const at = folded.indexOf(this.needle);
      if (at >= 0) return { text, before: folded.slice(0, at) };
    }
    return null;
  }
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
