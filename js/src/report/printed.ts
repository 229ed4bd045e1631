/** All rows at once, for paper. A browser lays out its pages without waiting for any promise. */

import { at, range } from "../common/lists";
import type { Passage, Row } from "../source/protocol";
import type { Chunk, Entry } from "./format";
import { Layout } from "./layout";
import { Conversation, type Read } from "./passages";
import { NO_FOLDS } from "./state";
import { type RowText, Windows } from "./windows";

/** What the filters leave, with every fold open. `part` gives the unpacked text of one of the report's parts. */
export function allRows({ layout, contents }: Windows, part: (id: string) => string): Row[] {
  const { catalog, filters, search } = layout;
  const unfolded = new Layout(catalog, filters, NO_FOLDS, search);
  const texts = new Map<number, RowText>();
  // In the file's order, so that each chunk is unpacked once, and only one is held.
  let [number, chunk]: [number, Chunk] = [-1, {}];
  for (const record of unfolded.streams.flatMap(({ kept }) => kept.records)) {
    if (catalog.records.chunk[record] !== number) {
      number = at(catalog.records.chunk, record);
      chunk = JSON.parse(part(`chunk-${number}`));
    }
    texts.set(record, { ...(chunk[at(catalog.records.key, record)] as Required<Entry>).row, hit: null });
  }
  const windows = new Windows(unfolded, 0, contents);
  return range(0, unfolded.total).map((index) =>
    windows.row(index, texts.get(windows.recordAt(index)) as RowText),
  );
}

/** The same as passages, with whole texts and all lines. */
export function allPassages(windows: Windows, part: (id: string) => string): Passage[] {
  const { key, chunk } = windows.layout.catalog.records;
  const chunks = new Map<number, Chunk>();
  const read: Read = (record) => {
    const number = at(chunk, record);
    if (!chunks.has(number)) chunks.set(number, JSON.parse(part(`chunk-${number}`)));
    return [chunks.get(number)?.[at(key, record)] as Entry, null];
  };
  const whole = (text: string, path: string) => ({ text, chars: text.length, clipped: false, path });
  const conversation = new Conversation(windows, false);
  return conversation.spans.map((span) =>
    conversation.passage(span, { first: 0, count: Infinity }, read, whole),
  );
}
