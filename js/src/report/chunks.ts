import type { Chunk } from "./format";

/** Gives the unpacked text of one of the report's parts, by its id. */
export type Parts = (id: string) => Promise<string>;

const MOST_CHARS = 24_000_000;

/** Unpacks chunks on demand, and keeps those that were used last. */
export class Chunks {
  private readonly held = new Map<number, { content: Promise<unknown>; chars: number }>();

  constructor(
    private readonly parts: Parts,
    private readonly mostChars = MOST_CHARS,
  ) {}

  content(number: number): Promise<unknown> {
    const chunk = this.held.get(number) ?? { content: this.unpack(number), chars: 0 };
    this.held.delete(number);
    this.held.set(number, chunk);
    return chunk.content;
  }

  async value(number: number | undefined, key: string): Promise<unknown> {
    const value = number === undefined ? undefined : ((await this.content(number)) as Chunk)[key];
    if (value === undefined) throw new Error(`This report is damaged: it lacks "${key}".`);
    return value;
  }

  private async unpack(number: number): Promise<unknown> {
    const json = await this.parts(`chunk-${number}`);
    const own = this.held.get(number);
    if (own) own.chars = json.length;
    let chars = 0;
    for (const chunk of this.held.values()) chars += chunk.chars;
    for (const [other, chunk] of this.held) {
      if (chars <= this.mostChars) break;
      if (chunk === own || chunk.chars === 0) continue;
      this.held.delete(other);
      chars -= chunk.chars;
    }
    return JSON.parse(json);
  }
}
