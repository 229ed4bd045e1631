import type { RefObject } from "preact";
import { useContext, useLayoutEffect, useState } from "preact/hooks";
import { IsRegex } from "../../common/Marked";
import type { Input } from "../../source/protocol";
import { useEntity } from "../entity";
import { HIT, HitArrows, type Hunt, useHits } from "../Hits";
import { useLatestAnswer } from "../useLatestAnswer";
import { TOOLS_ENTRY } from "./entries";

interface Props {
  input: Input;
  reader: RefObject<HTMLElement | null>;
  onJump(entry: number): void;
}

/** Goes to the latest entry that holds a hit of the search, and steps through the hits of all. */
export function InputHits({ input: { attempt, parts }, reader, onJump }: Props) {
  const { source, key, query } = useEntity();
  const regex = useContext(IsRegex);
  const { answer } = useLatestAnswer({
    subject: `${regex} ${query}`,
    version: parts.length,
    ask: () => source.call("input_hits", { key, attempt, query, regex }),
  });
  const entries = answer?.value.map((index) => TOOLS_ENTRY + 1 + index) ?? [];
  const [hunt, setHunt] = useState<(Hunt & { entry: number }) | null>(null);
  const { count, step } = useHits(reader, hunt, () => hunt && onJump(hunt.entry));

  function enter(entry: number | undefined, start: number) {
    if (entry === undefined) return setHunt(null);
    setHunt({ entry, start, selector: `.input-entries [data-index="${entry}"] ${HIT}` });
    onJump(entry);
  }

  function leave(by: number) {
    const next = entries.indexOf(hunt?.entry ?? -1) + by;
    enter(entries.at(next % entries.length), by < 0 ? -1 : 0);
  }

  useLayoutEffect(() => enter(entries.at(-1), 0), [answer?.subject]);
  return entries.length > 1 || count > 1 ? <HitArrows onStep={(by) => step(by, () => leave(by))} /> : null;
}
