/** A request's input: an outline at once, and the messages on demand. */

import { at } from "../common/lists";
import type {
  Input,
  InputBodiesCall,
  InputBody,
  InputCall,
  InputHitsCall,
  InputPart,
  Text,
  TextCall,
} from "../source/protocol";
import type { Catalog } from "./catalog";
import type { Contents, Texts } from "./contents";
import type { StoredInput, StoredMessage } from "./format";
import { Finder } from "./search";
import { argumentTexts } from "./searched";
import { withoutEscapes } from "./text";

export const INPUT_PATH = "input/";
const MOST_BODIES = 200;

interface Given {
  attempt: number;
  stored: StoredInput;
  /** The numbers of its shared messages. */
  messages: number[];
}

export class Inputs {
  constructor(
    private readonly catalog: Catalog,
    private readonly contents: Contents,
  ) {}

  async outline({ key, attempt }: InputCall): Promise<Input | null> {
    const given = await this.given(key, attempt);
    if (!given) return null;
    const { fidelity, missing, distinct_attempts, has_sources } = given.stored;
    const fresh = new Set(given.stored.fresh);
    return {
      ...{ fidelity, missing, attempt: given.attempt, distinct_attempts, has_sources },
      ...(await this.setup(given)),
      parts: await Promise.all(given.messages.map((number, index) => this.part(number, fresh.has(index)))),
      previous: await this.contents.unpack(given.stored.previous, ""),
    };
  }

  async bodies({ key, attempt, start, count }: InputBodiesCall): Promise<InputBody[]> {
    const given = await this.required(key, attempt);
    const wanted = given.messages.slice(start, start + Math.min(count, MOST_BODIES));
    return Promise.all(wanted.map((_, offset) => this.body(given, start + offset)));
  }

  async hits(call: InputHitsCall): Promise<number[]> {
    const given = await this.required(call.key, call.attempt);
    const finder = new Finder(call);
    const texts: Texts = new Map();
    const whole = (text: Text | null) => (text && texts.get(text.path)) ?? "";
    const hasHit = (text: string) => finder.spanIn(withoutEscapes(text)) !== null;
    const found = (await this.setup(given, texts)).system.map(({ text }) => hasHit(whole(text)));
    for (const index of given.messages.keys()) {
      const { blocks } = await this.body(given, index, texts);
      const searched = blocks.flatMap(({ type, text }) =>
        type === "tool_call" ? argumentTexts(whole(text)) : whole(text),
      );
      found.push(searched.some(hasHit));
    }
    return found.flatMap((isHit, index) => (isHit ? index : []));
  }

  /** Fills `texts` with the one at `path`, and its neighbours. */
  async read({ key, path }: TextCall, texts: Texts): Promise<void> {
    const [, attempt, place] = path.split("/");
    const given = await this.required(key, Number(attempt));
    await (place === "setup" ? this.setup(given, texts) : this.body(given, Number(place), texts));
  }

  private async given(key: string, asked: number | null): Promise<Given | null> {
    const { records, requests } = this.catalog;
    const found = this.catalog.locate(key);
    // A record stands for its request, so that an input record can show what it recorded.
    const index = found.isRecord ? at(records.request, found.index) : found.index;
    if (index < 0) return null;
    const { inputs = [] } = await this.contents.entry({ isRecord: false, index });
    const attempt = asked ?? at(requests.attempts, index);
    const stored = inputs.findLast((each, i) => i === 0 || at(each.distinct_attempts, i) <= attempt);
    if (!stored) return null;
    const base = stored.base === null ? [] : ((await this.contents.shared(stored.base)) as number[]);
    return { attempt, stored, messages: base.slice(0, stored.keeps).concat(stored.adds) };
  }

  private async required(key: string, attempt: number): Promise<Given> {
    const given = await this.given(key, attempt);
    if (!given) throw new Error("This report does not hold this input.");
    return given;
  }

  private setup({ attempt, stored }: Given, texts?: Texts): Promise<Pick<Input, "system" | "tools">> {
    const { system, tools } = stored;
    return this.contents.unpack({ system, tools }, `${INPUT_PATH}${attempt}/setup`, texts);
  }

  private async part(number: number, is_new: boolean): Promise<InputPart> {
    const { role, part, name, preview, chars, key } = (await this.contents.shared(number)) as StoredMessage;
    return { role, part, name, preview, chars, key: this.catalog.find(key) ? key : null, is_new };
  }

  private async body({ attempt, messages }: Given, index: number, texts?: Texts): Promise<InputBody> {
    const { body, raw } = (await this.contents.shared(at(messages, index))) as StoredMessage;
    const path = `${INPUT_PATH}${attempt}/${index}`;
    texts?.set(`${path}/raw`, raw);
    return { blocks: await this.contents.unpack(body, path, texts), raw_path: `${path}/raw` };
  }
}
