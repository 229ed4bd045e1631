/** All rows at once, for paper. A browser lays out its pages without waiting for any promise. */

import { at, range } from "../common/lists";
import type { Row } from "../source/protocol";
import type { Chunk, Entry } from "./format";
import { Layout } from "./layout";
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
