import type { Strip, StripInfo } from "../source/protocol";
import type { DataSource } from "../source/source";
import type { Listed } from "./timeline";

const BATCH = 16;
const RETRY_MS = 3000;

/** Holds the strips that the frame lists, and fetches those that it lacks. */
export class StripCache {
  /** Replaced only when there is something new to draw. */
  listed: Listed[] = [];
  private infos: StripInfo[] = [];
  private readonly held = new Map<number, Strip>();
  /** The version that each strip was last asked for at, so that an omitted one is not asked for again. */
  private readonly asked = new Map<number, number>();
  private waiting = false;
  private closed = false;
  private retry: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly source: Pick<DataSource, "call">,
    private readonly onArrival: () => void,
  ) {}

  /** Takes a frame's list of strips, and any strips that came with it. */
  update(infos: StripInfo[], strips: Strip[]): void {
    this.infos = infos;
    for (const strip of strips) {
      if (strip.version > (this.held.get(strip.id)?.version ?? -Infinity)) this.held.set(strip.id, strip);
    }
    const ids = new Set(infos.map(({ id }) => id));
    for (const known of [this.held, this.asked]) {
      for (const id of known.keys()) if (!ids.has(id)) known.delete(id);
    }
    const same =
      infos.length === this.listed.length &&
      infos.every(({ id, count }, i) => {
        const before = this.listed[i];
        return before?.info.id === id && before.info.count === count && before.strip === this.held.get(id);
      });
    if (!same) this.listed = infos.map((info) => ({ info, strip: this.held.get(info.id) }));
  }

  /** Fetches what is missing or stale, a batch at a time, newest first. */
  async fetch(): Promise<void> {
    if (this.waiting || this.closed) return;
    const batch = this.infos
      .filter(({ id, version }) => (this.held.get(id)?.version ?? -Infinity) < version)
      .filter(({ id, version }) => this.asked.get(id) !== version)
      .slice(-BATCH)
      .reverse();
    if (batch.length === 0) return;

    const resume = () => {
      this.waiting = false;
      void this.fetch();
    };
    this.waiting = true;
    const strips = await this.source.call("strips", { ids: batch.map(({ id }) => id) }).catch(() => null);
    if (this.closed) return;
    if (strips === null) {
      this.retry = setTimeout(resume, RETRY_MS);
      return;
    }
    for (const { id, version } of batch) this.asked.set(id, version);
    this.update(this.infos, strips);
    this.onArrival();
    resume();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.retry);
  }
}
