import { useEffect, useRef, useState } from "preact/hooks";
import { at } from "../common/lists";
import { useLatestAnswer } from "../inspector/useLatestAnswer";
import type { KeptTouches, Touch, TouchGroup } from "../source/protocol";
import type { DataSource } from "../source/source";

/** By their first touch, so that one that has grown replaces its former self. They outlast a change of mode. */
const HELD = new WeakMap<DataSource, Map<string | undefined, TouchGroup>>();

function keptTouches(groups: Iterable<TouchGroup>, parts: KeptTouches[]): Touch[] {
  const byId = new Map([...groups].map(({ id, touches }) => [id, touches]));
  return parts.flatMap(({ id, kept }) => {
    const touches = byId.get(id) ?? [];
    return kept ? kept.map((index) => at(touches, index)) : touches;
  });
}

/** `touches` stays the same list for as long as it holds the same. `share` is set during a long pass. */
export function useTouches(source: DataSource, revision: number) {
  const [share, setShare] = useState<number | null>(null);
  const last = useRef({ kept: "", touches: [] as Touch[] });
  const isGone = useRef(false);
  useEffect(
    () => () => {
      isGone.current = true;
    },
    [],
  );

  async function ask() {
    const held = HELD.get(source) ?? new Map<string | undefined, TouchGroup>();
    HELD.set(source, held);
    try {
      while (!isGone.current) {
        const answer = await source.call("touches", { held: [...held.values()].map(({ id }) => id) });
        for (const group of answer.groups) held.set(group.touches[0]?.key, group);
        if (!answer.kept) {
          setShare(answer.share);
          continue;
        }
        const kept = JSON.stringify(answer.kept);
        if (kept !== last.current.kept)
          last.current = { kept, touches: keptTouches(held.values(), answer.kept) };
        return { touches: last.current.touches, hiddenEdits: answer.hidden_edits, revision };
      }
      return null;
    } finally {
      setShare(null);
    }
  }

  const { answer, error, retry } = useLatestAnswer({ subject: "touches", version: revision, ask });
  return { answer: answer?.value ?? null, share, error, retry };
}
