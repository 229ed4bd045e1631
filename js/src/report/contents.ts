import { at } from "../common/lists";
import type { Detail, Link, Text } from "../source/protocol";
import type { Catalog, Found } from "./catalog";
import type { Chunks } from "./chunks";
import type { Entry, Packed } from "./format";
import { lengthOf, sliceOf } from "./text";

const CLIP_CHARS = 32_000;
const RASTER_URL = /^data:image\/(png|jpeg|gif|webp|avif|bmp);base64,/;

type Fields = Record<string, Packed>;

/** Whole texts by their paths. */
export type Texts = Map<string, string>;

function isObject(value: Packed): value is Fields {
  return typeof value === "object" && value !== null;
}

/** Reads what the chunks hold, and turns packed values into the protocol's. */
export class Contents {
  constructor(
    private readonly catalog: Catalog,
    private readonly chunks: Chunks,
  ) {}

  entry({ isRecord, index }: Pick<Found, "isRecord" | "index">): Promise<Entry> {
    const list = isRecord ? this.catalog.records : this.catalog.requests;
    return this.chunks.value(list.chunk[index], at(list.key, index)) as Promise<Entry>;
  }

  async row(record: number): Promise<NonNullable<Entry["row"]>> {
    return (await this.entry({ isRecord: true, index: record })).row as NonNullable<Entry["row"]>;
  }

  shared(number: number): Promise<Packed> {
    return this.chunks.value(this.catalog.index.shared[number], `#${number}`);
  }

  async detail(key: string, texts?: Texts): Promise<Detail> {
    return this.unpack((await this.entry(this.catalog.locate(key))).detail, "detail", texts);
  }

  async image(id: string): Promise<string | null> {
    const { images } = this.catalog.index;
    const url = Object.hasOwn(images, id) ? await this.chunks.content(images[id] as number) : null;
    return typeof url === "string" && RASTER_URL.test(url) ? url : null;
  }

  /** One part of a packed value, still packed. It leaves the other parts' chunks alone. */
  async part(packed: Packed, ...names: string[]): Promise<Packed> {
    let value = packed;
    for (let depth = 0; isObject(value); ) {
      if ("#" in value) value = await this.shared(value["#"] as number);
      else if (depth < names.length) value = value[at(names, depth++)];
      else break;
    }
    return value;
  }

  /** Each text gets a path below `path`, under which `texts` gets the whole of it. */
  async unpack<T>(packed: Packed, path: string, texts?: Texts): Promise<T> {
    const value = await this.part(packed);
    if (!isObject(value)) return value as T;
    if ("$" in value) return clipped(value.$ as string, path, texts) as T;
    if ("@" in value) return this.link(this.catalog.locate(value["@"] as string)) as T;
    const names = Object.keys(value);
    const parts = await Promise.all(names.map((name) => this.unpack(value[name], `${path}/${name}`, texts)));
    return (Array.isArray(value) ? parts : Object.fromEntries(names.map((name, i) => [name, parts[i]]))) as T;
  }

  private async link({ key, isRecord, index }: Found): Promise<Link> {
    const { records, requests } = this.catalog;
    if (isRecord) {
      const [kind, name, status] = [
        at(records.kind, index),
        at(records.name, index),
        at(records.status, index),
      ];
      const { preview, summary } = await this.row(index);
      return { key, kind, number: null, name, preview, status, summary };
    }
    const [number, name] = [at(requests.number, index), at(requests.model, index)];
    return {
      key,
      kind: "request",
      number,
      name,
      preview: "",
      status: at(requests.status, index),
      summary: null,
    };
  }
}

export function clipped(whole: string, path: string, texts?: Texts): Text {
  texts?.set(path, whole);
  const chars = lengthOf(whole);
  const isLong = chars > CLIP_CHARS;
  return { text: isLong ? sliceOf(whole, 0, CLIP_CHARS) : whole, chars, clipped: isLong, path };
}
