/** The reads and edits that a report's filters leave. It mirrors `_view/changes.py`. */

import { at } from "../common/lists";
import type { PieceRole, Touches } from "../source/protocol";
import type { Chunk, Entry } from "./format";
import { Layout } from "./layout";
import { ALL_AGENTS } from "./state";

const GROUP = "all";

interface PackedEdit {
  call: { pieces: { role: PieceRole; text: { $: string } | null }[] };
  links: { prompt: { "@": string } | null };
}

export function touchesOf(layout: Layout, held: string[]): Touches {
  const { touches } = layout.catalog.index;
  return {
    groups: held.includes(GROUP) ? [] : [{ id: GROUP, touches }],
    kept: [{ id: GROUP, kept: keptBy(layout) }],
    share: 1,
    hidden_edits: hiddenEdits(layout),
  };
}

/** With their diffs, at once, for paper. `part` gives the unpacked text of one of the report's parts. */
export function allEdits(layout: Layout, part: (id: string) => string) {
  const { catalog } = layout;
  // Both passes go in the file's order, so that only one chunk is held.
  let [number, chunk]: [number, Chunk] = [-1, {}];
  function entry(key: string): Entry {
    const own = at(catalog.records.chunk, catalog.locate(key).index);
    if (own !== number) [number, chunk] = [own, JSON.parse(part(`chunk-${own}`))];
    return chunk[key] as Entry;
  }
  const touches = keptBy(layout).map((index) => at(catalog.index.touches, index));
  const packed = touches
    .filter(({ kind }) => kind !== "read")
    .map((touch) => {
      const { call, links } = entry(touch.key).detail as PackedEdit;
      const text = call.pieces.filter(({ role }) => role === "diff")[touch.nth]?.text?.$ ?? "";
      return { touch, text, prompt: links.prompt?.["@"] };
    });
  const edits = packed.map(({ touch, text, prompt: key }) => ({
    touch,
    hunks: { text, clipped: false, path: "" },
    prompt: key === undefined ? null : { key, preview: entry(key).row?.preview ?? "" },
  }));
  return { touches, edits, hiddenEdits: hiddenEdits(layout) };
}

function keptBy({ catalog, streams }: Layout): number[] {
  const keys = new Set(streams.flatMap(({ kept }) => kept.records.map((each) => catalog.records.key[each])));
  return catalog.index.touches.flatMap(({ key }, index) => (keys.has(key) ? [index] : []));
}

function hiddenEdits({ catalog, filters, folds, search }: Layout): number {
  if (filters.agent === ALL_AGENTS || catalog.tracks.length < 2) return 0;
  return keptBy(new Layout(catalog, { ...filters, agent: ALL_AGENTS }, folds, search))
    .map((index) => at(catalog.index.touches, index))
    .filter(({ agent, kind, nth }) => agent !== filters.agent && kind !== "read" && nth === 0).length;
}
