import { useState } from "preact/hooks";
import type { Text } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLatestAnswer } from "../useLatestAnswer";

/** A payload's start and, once asked for, its whole, which then follows the payload as it grows. */
export function useWholeText({ text, chars, clipped, path }: Text) {
  const { source, key, fetched } = useEntity();
  const [asked, setAsked] = useState(false);
  const whole = clipped ? fetched.texts.get(path) : undefined;
  const wanted = clipped && (asked || whole !== undefined);

  async function read(): Promise<string> {
    if (!clipped) return text;
    return whole?.chars === chars ? whole.text : source.call("text", { key, path });
  }

  async function keep() {
    fetched.texts.set(path, { text: await read(), chars });
  }

  const { error, retry } = useLatestAnswer(wanted ? { subject: path, version: chars, ask: keep } : null);
  return {
    shown: whole?.text ?? text,
    partial: clipped && !whole,
    pending: wanted && !whole,
    error,
    retry,
    read,
    showAll: () => setAsked(true),
  };
}
