/** A stand-in for the kernel's side of the ledger, for tests. */

import type { Frame, Reveal, Row, Viewport, Window } from "../source/protocol";
import { ROW_HEIGHT } from "./geometry";
import { LedgerModel } from "./model";

export const HEIGHT = 400;

export function rowOf(id: number): Row {
  return { key: String(id), opens_section: id % 10 === 0, turn: Math.floor(id / 10) } as Row;
}

/** Its rows have the ids from `first` up to `end`. */
export class FakeView {
  revision = 1;
  follow = false;
  whole = true;
  failure: string | null = null;
  readonly asked: Viewport[] = [];
  readonly model: LedgerModel;
  private reveal: Reveal;
  private readonly answers: (() => void)[] = [];

  constructor(
    private first: number,
    private end: number,
    opensAt: string | null = null,
  ) {
    const fetch = (viewport: Viewport) =>
      new Promise<Window>((resolve, reject) => this.ask(viewport, resolve, reject));
    this.model = new LedgerModel(fetch, () => {}, opensAt);
    this.reveal = { serial: 1, index: end - first - 1, align: "end" };
  }

  async open(): Promise<this> {
    this.publish(this.tail());
    this.model.resized(HEIGHT, true);
    await this.answer();
    return this;
  }

  /** Other rows, in a frame that holds the viewport if there is one, and otherwise the tail. */
  become(first: number, end: number, viewport?: Viewport): void {
    Object.assign(this, { first, end, revision: this.revision + 1 });
    this.publish(viewport ? this.windowAt(viewport) : this.tail());
  }

  refilter(first: number, end: number): void {
    this.reveal = { serial: this.reveal.serial + 1, index: end - first - 1, align: "end" };
    this.become(first, end);
  }

  scroll(scrollTop: number): void {
    this.model.takeScrollWrite();
    this.model.scrolled(scrollTop);
  }

  /** Answer every fetch, and those that follow from it. */
  async answer(): Promise<void> {
    for (let rounds = 0; this.answers.length; rounds++) {
      if (rounds > 10) throw new Error("The ledger never stops fetching");
      this.answers.shift()?.();
      await new Promise((resolve) => setTimeout(resolve));
    }
  }

  /** The key of each row in sight, with its distance from the top. */
  sight(): [string | undefined, number][] {
    const { visible, rows, lead, top } = this.model;
    return Array.from({ length: visible[1] - visible[0] }, (_, at) => [
      rows.at(visible[0] + at)?.key,
      lead + (visible[0] + at) * ROW_HEIGHT - top,
    ]);
  }

  keys(): (string | undefined)[] {
    return this.sight().map(([key]) => key);
  }

  private ask(viewport: Viewport, resolve: (window: Window) => void, reject: (error: Error) => void): void {
    this.asked.push(viewport);
    this.answers.push(() =>
      this.failure ? reject(new Error(this.failure)) : resolve(this.windowAt(viewport)),
    );
  }

  private tail(): Window {
    return this.window(this.end, 100, 0);
  }

  private windowAt({ start, count, anchor, anchor_index }: Viewport): Window {
    const shift = anchor === null ? 0 : Number(anchor) - this.first - anchor_index;
    return this.window(start + shift, count, shift);
  }

  private window(wanted: number, count: number, shift: number): Window {
    const total = this.end - this.first;
    const start = Math.max(0, Math.min(wanted, total - count));
    const rows = Array.from({ length: Math.min(count, total) }, (_, at) => rowOf(this.first + start + at));
    return { revision: this.revision, total, start, rows, trailing: [], shift };
  }

  private publish(window: Window): void {
    const { revision, reveal, follow, whole } = this;
    const rest = {
      controls: { follow, selected: null },
      history: { whole },
      totals: { records: window.total },
    };
    this.model.show({ revision, window, reveal, ...rest } as Frame);
  }
}
