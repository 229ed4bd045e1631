import type { Point, Row, Window } from "../source/protocol";

const MOST_ROWS = 3000;

/** The rows that the browser holds. After an append the old ones stay on show until they are fetched again. */
export class RowCache {
  revision = 0;
  total = 0;
  trailing: Point[] = [];
  private readonly entries = new Map<number, { row: Row; revision: number }>();

  at(index: number): Row | undefined {
    return this.entries.get(index)?.row;
  }

  indexOf(key: string): number | undefined {
    for (const [index, { row }] of this.entries) if (row.key === key) return index;
    return undefined;
  }

  /** Whether every row from `first` up to `end` is here and current. */
  covers(first: number, end: number): boolean {
    for (let index = Math.max(0, first); index < Math.min(end, this.total); index++) {
      if (this.entries.get(index)?.revision !== this.revision) return false;
    }
    return true;
  }

  /** How far a window has moved the first of the rows from `first` up to `end` that it also holds. */
  shiftIn(window: Window, first: number, end: number): number | undefined {
    const places = new Map(window.rows.map((row, at) => [row.key, window.start + at]));
    for (let index = first; index < end; index++) {
      const place = places.get(this.at(index)?.key ?? "");
      if (place !== undefined) return place - index;
    }
    return undefined;
  }

  add(window: Window): void {
    this.revision = window.revision;
    this.total = window.total;
    this.trailing = window.trailing;
    window.rows.forEach((row, at) => {
      this.entries.set(window.start + at, { row, revision: window.revision });
    });
  }

  clear(): void {
    this.entries.clear();
  }

  /** Forget what is far from `index`. The tail stays, since the next append is matched against it. */
  trim(index: number): void {
    if (this.entries.size <= MOST_ROWS) return;
    for (const at of this.entries.keys()) {
      if (Math.abs(at - index) > MOST_ROWS / 3 && at < this.total - MOST_ROWS / 10) this.entries.delete(at);
    }
  }
}
