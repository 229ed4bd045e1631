import type { Frame, Reveal, Row, Viewport, Window } from "../source/protocol";
import { BOTTOM_CLEARANCE, Geometry, ROW_HEIGHT, TOP_CLEARANCE } from "./geometry";
import { RowCache } from "./rows";

/** A round trip costs far more than its rows, so fetch early and widely. */
const FETCH_WITHIN = 120;
const FETCH_AROUND = 240;
const SENT_AROUND = 40;

/** Where the ledger is and which rows it holds. It knows no DOM: the component reports and obeys. */
export class LedgerModel {
  readonly rows = new RowCache();
  top = 0;
  scrollTop = 0;
  height = 0;
  /** Whether the next row to be revealed goes to the middle, even if it is in sight. */
  centresNext = false;
  /** Once there has been a row for earlier history it stays, or its going would move the rest. */
  hasHistoryRow = false;
  /** The row that keys act on. */
  cursor: number | null = null;
  error: string | null = null;
  private frame: Frame | null = null;
  /** Of the frame that the rows on show came from. */
  private records = 0;
  private unplaced: Reveal | null = null;
  private slack = 0;
  private appended = 0;
  private mustWrite = false;
  private fetching = false;

  constructor(
    private readonly fetch: (viewport: Viewport) => Promise<Window>,
    private readonly onChange: () => void,
    /** The record to open at, in place of where the first frame says. */
    private opensAt: string | null = null,
  ) {}

  get lead(): number {
    return TOP_CLEARANCE + (this.hasHistoryRow ? ROW_HEIGHT : 0);
  }

  get geometry(): Geometry {
    return new Geometry(
      this.lead + this.rows.total * ROW_HEIGHT + BOTTOM_CLEARANCE + this.slack,
      this.height,
    );
  }

  get isPlaced(): boolean {
    return this.unplaced === null && this.opensAt === null;
  }

  /** The first record that is wholly in sight. Null at the tail, and undefined while it is not known. */
  get place(): string | null | undefined {
    if (!this.isPlaced) return undefined;
    if (this.isAtBottom && (this.frame?.controls.follow || this.frame?.reveal?.align === "end")) return null;
    const first = Math.max(0, Math.ceil((this.top - this.lead) / ROW_HEIGHT));
    return this.rows.at(first)?.key.replace(/^(fold|run):/, "");
  }

  get isAtBottom(): boolean {
    return this.top >= this.geometry.maxTop - 2;
  }

  /** Rows appended below since the user was last at the bottom, even those that a busy kernel still holds. */
  get unseen(): number {
    const tail = this.frame?.controls.follow ? this.newerTail : null;
    return this.appended + Math.max(0, (tail?.total ?? 0) - this.rows.total);
  }

  /** The row whose turn label has scrolled out, and how far the next label has pushed its pinned copy. */
  get pinned(): { row: Row; push: number } | null {
    const [first] = this.visible;
    const row = this.rows.at(first);
    const hidden = this.top - this.offsetOf(first);
    if (!row || row.is_run_heading || hidden < 0 || (hidden === 0 && row.opens_section)) return null;
    return { row, push: this.rows.at(first + 1)?.opens_section ? hidden : 0 };
  }

  private get newerTail(): Window | null {
    const window = this.frame?.window;
    const isNewer = window && window.revision > this.rows.revision;
    return isNewer && window.start + window.rows.length === window.total ? window : null;
  }

  /** The first row in sight, and the one after the last. */
  get visible(): [number, number] {
    const at = (pixel: number) => Math.max(0, Math.min(this.rows.total, (pixel - this.lead) / ROW_HEIGHT));
    return [Math.floor(at(this.top)), Math.ceil(at(this.top + this.height))];
  }

  viewport(around = SENT_AROUND): Viewport {
    const [first, end] = this.visible;
    const start = Math.max(0, first - around);
    // A row out of sight will do as an anchor after a jump, where none in sight is loaded.
    const known = this.rows.at(first) ? first : [first + 1, end - 1].find((index) => this.rows.at(index));
    const anchor = known === undefined ? null : (this.rows.at(known)?.key ?? null);
    return { start, count: end + around - start, anchor, anchor_index: known ?? 0 };
  }

  /** The scroll position to give the element, if that has to change. */
  takeScrollWrite(): number | null {
    if (!this.mustWrite || !this.height) return null;
    this.mustWrite = false;
    return this.scrollTop;
  }

  /** Returns whether this was the user, and not the echo of a write. */
  scrolled(scrollTop: number): boolean {
    if (this.mustWrite || Math.abs(scrollTop - this.scrollTop) < 1) return false;
    const { geometry } = this;
    this.top = geometry.topAfterScroll(this.top, this.scrollTop, scrollTop);
    this.scrollTop = scrollTop;
    if (geometry.hasDrifted(this.top, scrollTop)) this.moveTo(this.top);
    this.error = null;
    this.settle();
    return true;
  }

  /** A collapsed output has no height, and comes back scrolled to the top. */
  resized(height: number, wasHidden: boolean): void {
    const stays = this.height > 0 && this.isAtBottom;
    const held = this.cursor !== null && this.isInSight(this.cursor) ? this.cursor : null;
    this.height = height;
    this.mustWrite ||= wasHidden;
    if (this.unplaced) this.obey(this.unplaced);
    else this.moveTo(stays ? Number.POSITIVE_INFINITY : this.top);
    if (held !== null && !this.isInSight(held)) this.bringIntoSight(held);
    this.settle();
  }

  /** Scroll by `rows`, and then as little more as it takes. */
  bringIntoSight(index: number, rows = 0): void {
    const offset = this.offsetOf(index);
    const lowest = offset + ROW_HEIGHT + BOTTOM_CLEARANCE - this.height;
    this.moveTo(
      index === 0 ? 0 : Math.max(lowest, Math.min(this.top + rows * ROW_HEIGHT, offset - TOP_CLEARANCE)),
    );
    this.settle();
  }

  goToEnd(): void {
    // The newest frame holds the tail, so this works while the kernel is busy.
    const tail = this.newerTail;
    if (tail) this.swap(tail, 0);
    this.moveTo(Number.POSITIVE_INFINITY);
    this.settle();
  }

  retry(): void {
    this.error = null;
    this.settle();
  }

  /** Called while rendering, so it does not ask for a render. */
  show(frame: Frame): void {
    const before = this.frame;
    if (frame === before) return;
    this.frame = frame;
    const { window, reveal } = frame;
    if (!frame.history.whole && !this.hasHistoryRow) {
      this.hasHistoryRow = true;
      if (before) this.moveTo(this.top + ROW_HEIGHT);
    }
    if (reveal && reveal.serial !== before?.reveal?.serial) {
      if (before) this.opensAt = null;
      this.reveal(window, reveal, frame.controls.selected);
    } else if (window.revision === this.rows.revision) this.rows.add(window);
    else if (window.revision > this.rows.revision) this.adopt(window, frame);
    this.fetchMissing();
  }

  private offsetOf(index: number): number {
    return this.lead + index * ROW_HEIGHT;
  }

  private isInSight(index: number): boolean {
    return this.offsetOf(index) >= this.top && this.offsetOf(index) + ROW_HEIGHT <= this.top + this.height;
  }

  private reveal(window: Window, reveal: Reveal, selected: string | null): void {
    const was = selected === null ? undefined : this.rows.indexOf(selected);
    if (window.revision > this.rows.revision) {
      // Other filters number the rows anew, even where the counts look like an append.
      this.rows.clear();
      this.swap(window, reveal.align === "nearest" && was !== undefined ? reveal.index - was : 0);
      this.slack = this.appended = 0;
    } else if (window.revision === this.rows.revision) this.rows.add(window);
    this.cursor = reveal.align === "nearest" ? reveal.index : null;
    this.obey(reveal);
  }

  private obey(reveal: Reveal): void {
    this.unplaced = this.height ? null : reveal;
    const offset = this.offsetOf(reveal.index);
    const middle = Math.round(offset - (this.height - ROW_HEIGHT) / 2);
    const nearest = this.isInSight(reveal.index) && !this.centresNext ? this.top : middle;
    this.centresNext = false;
    this.moveTo({ start: 0, end: Number.POSITIVE_INFINITY, nearest }[reveal.align]);
  }

  /** Take a frame's rows if that shows no blank. Otherwise the old rows stay until the fetch returns. */
  private adopt(window: Window, frame: Frame): void {
    const [first, end] = this.visible;
    const last = window.start + window.rows.length;
    const shift = this.rows.shiftIn(window, first, end);
    const holdsSight =
      shift !== undefined && window.start <= first + shift && Math.min(end + shift, window.total) <= last;
    const follows = frame.controls.follow && this.isAtBottom && last === window.total;
    if (holdsSight || follows || !this.rows.total || this.unplaced) this.swap(window, shift ?? 0);
    else if (window.total >= this.rows.total && this.rows.shiftIn(window, window.start, last) === 0) {
      this.swap(window, 0);
    }
  }

  private swap(window: Window, shift: number): void {
    const follows = this.frame?.controls.follow && this.isAtBottom;
    const records = this.frame?.totals.records ?? 0;
    const grown = window.total - this.rows.total;
    const newRecords = records - this.records;
    this.records = records;
    this.appended += Math.max(0, Math.min(grown - shift, newRecords));
    const cursorKey = this.cursor === null ? undefined : this.rows.at(this.cursor)?.key;
    const isAppend = shift === 0 && grown >= 0 && (newRecords > 0 || grown === 0);
    if (!isAppend) this.rows.clear();
    this.rows.add(window);
    if (this.cursor !== null) {
      const moved = (cursorKey ? this.rows.indexOf(cursorKey) : undefined) ?? this.cursor + shift;
      this.cursor = window.total ? Math.max(0, Math.min(moved, window.total - 1)) : null;
    }
    const top = this.top + shift * ROW_HEIGHT;
    // Rows that did not fill the ledger need room below, if they are to stay put under a prepended page.
    const keepsRoom = newRecords > 0 && (shift > 0 || this.slack > 0);
    this.slack = 0;
    if (keepsRoom && top > 0)
      this.slack = Math.max(0, top + this.height - this.offsetOf(window.total) - BOTTOM_CLEARANCE);
    this.moveTo(follows ? Number.POSITIVE_INFINITY : top);
  }

  private moveTo(top: number): void {
    const { geometry } = this;
    const isUnmoved = geometry.clamp(top) === this.top && !geometry.hasDrifted(this.top, this.scrollTop);
    if (!isUnmoved) {
      this.top = geometry.clamp(top);
      this.scrollTop = geometry.scrollFor(this.top);
      this.mustWrite = true;
    }
    if (this.isAtBottom) this.appended = 0;
  }

  private settle(): void {
    if (this.isAtBottom) this.appended = 0;
    this.fetchMissing();
    this.onChange();
  }

  /** Its shift is the index of the record to open at. */
  private arrive(window: Window): void {
    if (this.opensAt === null || window.revision < this.rows.revision) return;
    if (window.revision > this.rows.revision) this.rows.clear();
    this.rows.add(window);
    this.open(window.shift);
  }

  private open(index: number): void {
    this.opensAt = null;
    this.moveTo(index === 0 ? 0 : this.offsetOf(index) - TOP_CLEARANCE);
  }

  private fetchMissing(): void {
    const known = this.opensAt !== null && this.height ? this.rows.indexOf(this.opensAt) : undefined;
    if (known !== undefined) this.open(known);
    const [first, end] = this.visible;
    const isCurrent = this.rows.revision >= (this.frame?.revision ?? 0);
    // At the tail of a live log each frame brings all that is needed.
    const margin = this.frame?.controls.follow && this.isAtBottom ? 0 : FETCH_WITHIN;
    if (this.fetching || this.error || !this.height) return;
    const anchor = this.opensAt;
    if (anchor === null && isCurrent && this.rows.covers(first - margin, end + margin)) return;
    this.fetching = true;
    const asked = this.rows.revision;
    const opening = { start: -FETCH_AROUND, count: 2 * FETCH_AROUND, anchor, anchor_index: 0 };
    this.fetch(anchor === null ? this.viewport(FETCH_AROUND) : opening)
      .then((window) => {
        // A shift is from the numbering that was asked in, so it is void if the rows have changed since.
        // Within one revision it means that rows kept from an earlier one were out of place.
        const hasMoved = window.revision > asked || window.shift !== 0;
        if (anchor !== null) this.arrive(window);
        else if (hasMoved && asked === this.rows.revision) this.swap(window, window.shift);
        else if (window.revision === this.rows.revision) this.rows.add(window);
        this.rows.trim(this.visible[0]);
      })
      .catch((error: Error) => {
        this.error = error.message;
        this.opensAt = null;
      })
      .finally(() => {
        this.fetching = false;
        this.settle();
      });
  }
}
