import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Detail, Link, Text, Touch } from "../source/protocol";
import type { DataSource } from "../source/source";

const [MOST_ASKED, MOST_HELD] = [3, 300];

export interface Diff {
  hunks: Pick<Text, "text" | "clipped" | "path"> | null;
  prompt: Pick<Link, "key" | "preview"> | null;
}

interface Fetched {
  /** The turn that it was fetched for. An earlier page renumbers that, and may bring its prompt. */
  turn: Touch["turn"];
  diff?: Diff | undefined;
  error?: string;
}

export function idOf({ key, nth }: Touch): string {
  return `${nth} ${key}`;
}

/** Fetches the diffs of `wanted` in its order, a few at a time, so that none that was scrolled past is asked for. */
export function useDiffs(source: DataSource, wanted: Touch[]) {
  const { held, asked } = useRef({ held: new Map<string, Fetched>(), asked: new Set<string>() }).current;
  const [, setArrivals] = useState(0);

  async function fetch(touch: Touch, read: () => Promise<Diff>): Promise<void> {
    const [id, { turn }] = [idOf(touch), touch];
    asked.add(id);
    const fetched = await read().then(
      (diff) => ({ turn, diff }),
      (error: Error) => ({ turn, diff: held.get(id)?.diff, error: error.message }),
    );
    asked.delete(id);
    held.set(id, fetched);
    const inSight = new Set(latest.current.map(idOf));
    for (const old of held.keys()) if (held.size > MOST_HELD && !inSight.has(old)) held.delete(old);
    setArrivals((count) => count + 1);
  }

  const load = (touch: Touch) =>
    fetch(touch, async () => diffIn(await source.call("detail", { key: touch.key }), touch));

  const latest = useRef(wanted);
  useLayoutEffect(() => {
    latest.current = wanted;
    for (const touch of wanted) {
      const id = idOf(touch);
      if (asked.size < MOST_ASKED && !asked.has(id) && held.get(id)?.turn !== touch.turn) void load(touch);
    }
  });

  return {
    of: (touch: Touch) => held.get(idOf(touch)),
    retry: load,
    showAll: (touch: Touch, { hunks, prompt }: Diff) =>
      fetch(touch, async () => {
        const path = hunks?.path ?? "";
        const text = await source.call("text", { key: touch.key, path });
        return { hunks: { text, path, clipped: false }, prompt };
      }),
  };
}

function diffIn({ call, links }: Detail, { nth }: Touch): Diff {
  return {
    hunks: call?.pieces.filter(({ role }) => role === "diff")[nth]?.text ?? null,
    prompt: links.prompt,
  };
}
