/** The passages that the browser holds, and what the reader has opened. It knows nothing of pixels. */

import type { Frame, Lines, Passage, Passages, PassagesCall } from "../source/protocol";
import type { DataSource } from "../source/source";

const COUNT = 120;
/** With fewer passages than this beyond those in sight, others are fetched. */
const MARGIN = 25;
const MORE_LINES = 200;

type Aim = { to: "start" | "end" } | { to: "top" | "sight"; key: string };

/** The passages in sight, among all. They need not be held. */
export interface Sight {
  first: number;
  last: number;
  isAtEnd: boolean;
}

/** Where the list is to scroll, once it has been drawn. */
export type Landing = { to: "end" } | { to: "top" | "sight"; index: number; key?: string };

export class Reading {
  held: Passages | null = null;
  /** One for each passage held. A stretch keeps its id when an earlier page gives it another first record. */
  ids: string[] = [];
  landing: Landing | null = null;
  error: string | null = null;
  /** Whether records have arrived since the reader left the end. */
  hasUnseen = false;
  /** By the reader's choice: stretches, reasoning and long texts. */
  readonly opened = new Map<string, boolean>();
  private readonly lines = new Map<string, Lines>();
  private aim: Aim | null = null;
  private isStale = false;
  private isAsking = false;

  constructor(
    private readonly source: DataSource,
    private frame: Frame,
    place: string | null,
    private readonly sight: () => Sight | null,
    private readonly onChange: () => void,
  ) {
    this.aim = place ? { to: "top", key: place } : aimOf(frame);
    this.takePushed();
  }

  get isPlaced(): boolean {
    return this.held !== null && this.landing === null;
  }

  /** Call it before drawing, with each frame. */
  see(frame: Frame): void {
    const old = this.frame;
    this.frame = frame;
    // It stays open when the selection moves on, or the text below would jump.
    const chosen = this.held?.passages.find(({ lines }) =>
      lines.some(({ key }) => key === frame.controls.selected),
    );
    if (chosen && !this.opened.has(chosen.row.key)) this.opened.set(chosen.row.key, true);
    if (frame.window === old.window) return;
    if (frame.controls.query !== old.controls.query) this.opened.clear();
    if (frame.reveal?.serial !== old.reveal?.serial) this.aim = aimOf(frame);
    // The prices are loaded after the first rows.
    this.isStale ||= !old.cost && !!frame.cost;
    this.takePushed();
  }

  goTo(aim: Aim): void {
    this.aim = aim;
    this.arriveIfHeld();
    this.onChange();
  }

  open(name: string, isOpen: boolean): void {
    this.opened.set(name, isOpen);
    this.onChange();
  }

  /** Fetches more of a stretch's lines, before or after those that it has. */
  extend({ row: { key }, first_line, lines }: Passage, side: "earlier" | "later"): void {
    const first = side === "earlier" ? Math.max(0, first_line - MORE_LINES) : first_line;
    const stop = first_line + lines.length + (side === "later" ? MORE_LINES : 0);
    this.lines.set(key, { key, first, count: stop - first });
    this.isStale = true;
    this.onChange();
  }

  retry(): void {
    this.error = null;
    this.onChange();
  }

  /** Call it after drawing and scrolling. It has one call in flight at most. */
  async fetchWanted(): Promise<void> {
    const { aim, frame } = this;
    const wanted = this.isAsking || this.error !== null || this.landing ? null : this.wanted();
    if (!wanted) return;
    const lines = this.held?.passages.flatMap(({ row }) => this.lines.get(row.key) ?? []) ?? [];
    [this.isAsking, this.isStale] = [true, false];
    try {
      const answer = await this.source.call("passages", { ...wanted, count: COUNT, lines });
      if (aim === this.aim && answer.revision >= (this.held?.revision ?? 0)) this.take(answer);
      else this.isStale = true;
    } catch (error) {
      this.isStale = true;
      if (frame.revision === this.frame.revision) this.error = (error as Error).message;
    }
    this.isAsking = false;
    this.onChange();
  }

  private wanted(): Pick<PassagesCall, "anchor" | "index"> | null {
    const { aim, held } = this;
    if (aim) return { anchor: "key" in aim ? aim.key : null, index: aim.to === "end" ? -1 : 0 };
    const sight = this.sight();
    if (!held || !sight) return null;
    const [start, stop] = [held.start, held.start + held.passages.length];
    const lacksEarlier = start > 0 && sight.first < start + MARGIN;
    const lacksLater = stop < held.total && sight.last >= stop - MARGIN;
    const index = sight.isAtEnd ? held.total - 1 : sight.first;
    // In a very tall view the same question would bring the same passages for ever.
    const isShort =
      (lacksEarlier || lacksLater) && (index !== held.at || stop - start < Math.min(COUNT, held.total));
    if (!isShort && !this.isStale && held.revision >= this.frame.revision) return null;
    if (sight.isAtEnd) return { anchor: null, index: -1 };
    return { anchor: held.passages[index - start]?.row.key ?? null, index };
  }

  /** A frame brings passages of its own, since calls wait while a cell runs. */
  private takePushed(): void {
    const { aim, held } = this;
    const pushed = this.frame.passages;
    this.error = null;
    if (this.arriveIfHeld() || !pushed) return;
    const reachesEnd = pushed.start + pushed.passages.length === pushed.total;
    const isNewer = pushed.revision > (held?.revision ?? 0);
    const fits = aim
      ? { start: pushed.start === 0, end: reachesEnd, top: false, sight: false }[aim.to] ||
        ("key" in aim && aim.key === pushed.anchor)
      : isNewer && reachesEnd && this.sight()?.isAtEnd;
    if (!fits) return;
    // It does not know which lines the reader has asked for.
    const passages = pushed.passages.map((passage) => {
      const old = !aim && this.lines.has(passage.row.key) && this.passageOf(passage.row.key);
      this.isStale ||= this.lines.has(passage.row.key);
      return old ? { ...passage, lines: old.lines, first_line: old.first_line } : passage;
    });
    this.take({ ...pushed, passages });
  }

  private take(answer: Passages): void {
    const { held: old, aim } = this;
    const sight = aim ? null : this.sight();
    const ids = new Map(old?.passages.map(({ row }, index) => [row.key, this.ids[index]]));
    const named = (key: string | null) => ids.get(key ?? "");
    this.ids = answer.passages.map(
      ({ row }, index) =>
        named(row.key) ??
        (!aim && index === answer.at - answer.start ? named(answer.anchor) : null) ??
        row.key,
    );
    // A stretch that was cut in two leaves its id to the first half.
    if (new Set(this.ids).size < this.ids.length) this.ids = answer.passages.map(({ row }) => row.key);
    this.held = answer;
    this.hasUnseen = !!sight && !sight.isAtEnd && (this.hasUnseen || old?.last !== answer.last);
    if (aim) this.arrive(aim, answer.at - answer.start);
    else if (sight?.isAtEnd) this.goOnTo({ to: "end" });
    else if (sight && old && !old.passages[sight.first - old.start]) {
      // The reader is in the empty space, where no passage holds the position.
      const index = sight.first - answer.start;
      if (answer.passages[index]) this.landing = { to: "top", index };
    }
  }

  private goOnTo(aim: Aim): void {
    this.aim = aim;
    this.arriveIfHeld();
  }

  private arriveIfHeld(): boolean {
    const { aim, held } = this;
    if (!aim || !held || held.revision < this.frame.revision) return false;
    const index =
      "key" in aim
        ? held.passages.findIndex(({ row, lines }) =>
            (lines.length ? lines : [row]).some(({ key }) => key === aim.key),
          )
        : aim.to === "start"
          ? -held.start
          : held.total - 1 - held.start;
    if (held.passages[index]) this.arrive(aim, index);
    return this.aim === null;
  }

  private arrive(aim: Aim, index: number): void {
    const passage = this.held?.passages[index];
    this.aim = null;
    if (aim.to === "end") this.hasUnseen = false;
    if (!passage) return;
    if (!("key" in aim)) {
      this.landing = aim.to === "end" ? { to: "end" } : { to: "top", index: 0 };
      return;
    }
    this.landing = { ...aim, index };
    const { row, first_line: first, lines } = passage;
    const { selected } = this.frame.controls;
    if (first) this.lines.set(row.key, { key: row.key, first, count: lines.length });
    if (passage.work && lines.some(({ key }) => key === selected)) this.opened.set(row.key, true);
    // The kernel moves to any line but the first, which it takes for the stretch itself.
    if (first && aim.key === row.key && aim.to === "sight") {
      this.lines.delete(row.key);
      this.opened.set(row.key, true);
      this.isStale = true;
    }
  }

  private passageOf(key: string): Passage | undefined {
    return this.held?.passages.find(({ row }) => row.key === key);
  }
}

/** A frame says where the ledger should scroll, which comes to one end or to a record. */
function aimOf({ reveal, window, controls, passages }: Frame): Aim {
  if (reveal?.align !== "nearest") return { to: reveal?.align ?? "end" };
  const row = window.rows[reveal.index - window.start];
  const key = passages?.anchor ?? (row && !row.folded && !row.is_run_heading ? row.key : controls.selected);
  return key ? { to: "sight", key } : { to: "end" };
}
