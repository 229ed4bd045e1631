/** A report's records as passages. It mirrors `_view/conversation/`, whose voices the index holds. */

import { at, clamp, countBelow, countUpTo, range } from "../common/lists";
import type { Lines, Passage, Passages, PassagesCall, Row, Text, TurnEnd, Voice } from "../source/protocol";
import type { Found } from "./catalog";
import { clipped } from "./contents";
import type { Folding } from "./folding";
import type { Entry } from "./format";
import { Layout } from "./layout";
import { NO_FOLDS } from "./state";
import { costOf } from "./totals";
import { Windows } from "./windows";
import { workIn } from "./work";

const [MOST_PASSAGES, FIRST_LINES] = [200, 10];

/** Places among one stream's kept records. */
interface Span {
  stream: Folding;
  voice: Voice;
  first: number;
  stop: number;
}

/** A record's entry, and the text around its search hit. */
export type Read = (record: number) => [Entry, string | null];

type Message = Partial<Record<"text" | "reasoning", { $: string } | null>>;

export class Conversation {
  /** In the order shown. */
  readonly spans: Span[];
  private readonly byAgent: Span[] = [];
  private readonly windows: Windows;

  constructor(
    readonly source: Windows,
    foldsInherited = source.layout.folds.fold_inherited,
  ) {
    const { catalog, filters, search } = source.layout;
    this.windows = new Windows(new Layout(catalog, filters, NO_FOLDS, search), 0, source.contents);
    for (const stream of this.windows.layout.streams) {
      let previous: Voice = "message";
      for (const [slot, record] of stream.kept.records.entries()) {
        const isFolded = foldsInherited && catalog.inherited.has(record);
        const voice = isFolded ? "inherited" : at(catalog.records.voice, record);
        const follows = voice === "work" ? previous === "work" : voice === "sequel" && previous === "person";
        const joins = isFolded ? previous === "inherited" : follows && !stream.opens[slot];
        if (joins) at(this.byAgent, this.byAgent.length - 1).stop++;
        else this.byAgent.push({ stream, voice, first: slot, stop: slot + 1 });
        previous = voice;
      }
    }
    const rank = ({ stream, first }: Span) => at(catalog.rank, at(stream.kept.records, first));
    this.spans = this.byAgent.toSorted((a, b) => rank(a) - rank(b));
  }

  async passages({ anchor, index, count: asked, lines }: PassagesCall): Promise<Passages> {
    const { layout, contents, revision } = this.source;
    const total = this.spans.length;
    const place = this.placeOf(layout.catalog.find(anchor));
    const [centre, line] = place ?? [clamp(index < 0 ? total : index, 0, total - 1), 0];
    const count = clamp(asked, 0, Math.min(MOST_PASSAGES, total));
    const start = clamp(centre - (count >> 1), 0, total - count);
    const passages = range(start, start + count).map(async (index) => {
      const span = at(this.spans, index);
      const { records } = span.stream.kept;
      const key = at(layout.catalog.records.key, at(records, span.first));
      let own = lines.find((each) => each.key === key) ?? { key, first: 0, count: FIRST_LINES };
      if (index === centre && line && (line < own.first || line >= own.first + own.count)) {
        own = { key, first: Math.max(0, line - FIRST_LINES), count: 2 * FIRST_LINES };
      }
      const reads = [span.first, ...slotsOf(span, own)].map(async (slot) => {
        const index = at(records, slot);
        return [
          index,
          [await contents.entry({ isRecord: true, index }), await layout.search.snippet(index)],
        ] as const;
      });
      const read = new Map(await Promise.all(reads));
      return this.passage(span, own, (record) => read.get(record) as ReturnType<Read>);
    });
    const last = layout.catalog.records.key[layout.keptRecords.at(-1) ?? -1] ?? null;
    return { revision, total, start, passages: await Promise.all(passages), anchor, at: centre, last };
  }

  passage(span: Span, lines: Omit<Lines, "key">, read: Read, textOf = clipped): Passage {
    const { catalog } = this.windows.layout;
    const { stream, voice, first, stop } = span;
    const { records } = stream.kept;
    const slots = slotsOf(span, lines);
    const row = this.row(stream, first, read);
    const isSaid = voice !== "work" && voice !== "inherited";
    const [entry] = read(at(records, first));
    const isRead = isSaid && ["user", "input", "assistant"].includes(row.kind);
    const message = (isRead && (entry.detail as { message: Message | null }).message) || {};
    const text = (name: keyof Message, shown = message[name]?.$): Text | null =>
      message[name]?.$ ? textOf(shown ?? "", `detail/message/${name}`) : null;
    const speakers = !isSaid ? [] : slots.length ? slots : [first];
    return {
      ...{ voice, row, start: at(catalog.records.start, at(records, first)) },
      text: text("text", entry.spoken),
      reasoning: text("reasoning"),
      interventions: speakers.flatMap((slot) => read(at(records, slot))[0].stepped_in ?? []),
      records: stop - first,
      keys:
        voice === "inherited" ? [] : records.slice(first, stop).map((each) => at(catalog.records.key, each)),
      work: voice === "work" ? workIn(catalog, records.slice(first, stop)) : null,
      lines: slots.map((slot) => this.row(stream, slot, read)),
      first_line: lines.first,
      end: this.end(span),
    };
  }

  private end({ stream, stop }: Span): TurnEnd | null {
    const { catalog } = this.windows.layout;
    const { records, requests, slots } = stream.kept;
    const last = at(records, stop - 1);
    const [run, turn] = [catalog.records.run[last], catalog.records.turn[last]];
    if (stream.opens[stop] === false || turn === null || catalog.inherited.has(last)) return null;
    const first = stream.opens.lastIndexOf(true, stop - 1);
    const own = requests
      .slice(countBelow(slots, first), countUpTo(slots, stop))
      .filter((request) => catalog.requests.run[request] === run && catalog.requests.turn[request] === turn);
    const { stopped } = catalog.records;
    return {
      work: workIn(catalog, records.slice(first, stop)),
      cost: costOf(catalog, [{ ...stream.kept, requests: own }], true),
      is_interrupted: stopped[countBelow(stopped, last)] === last,
      is_partly_loaded: false,
    };
  }

  private row(stream: Folding, slot: number, read: Read): Row {
    const [entry, hit] = read(at(stream.kept.records, slot));
    const row = countUpTo(stream.rows, slot) - 1;
    return this.windows.rowOf(stream, row, { ...(entry as Required<Entry>).row, hit });
  }

  /** An entity's passage, and its place in that. For one that is filtered out, the nearest. */
  private placeOf(found: Found | null): [number, number] | null {
    const place = this.windows.layout.place(found);
    if (!place || this.spans.length === 0) return null;
    const { folding, slot, isKept } = place;
    const { streams } = this.windows.layout;
    const earlier = new Set(streams.slice(0, streams.indexOf(folding)));
    const isInside = slot < folding.kept.records.length;
    const begun = this.byAgent.findLastIndex(
      ({ stream, first }) => earlier.has(stream) || (stream === folding && first <= slot),
    );
    const span = at(this.byAgent, clamp(begun + Number(!isInside), 0, this.spans.length - 1));
    return [this.spans.indexOf(span), isKept && isInside ? slot - span.first : 0];
  }
}

function slotsOf({ voice, first, stop }: Span, lines: Omit<Lines, "key">): number[] {
  if (voice === "message" || voice === "inherited") return [];
  return range(first + lines.first, Math.min(stop, first + lines.first + lines.count));
}
