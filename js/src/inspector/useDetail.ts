import { useEffect, useState } from "preact/hooks";
import type { EntitySource } from "./entity";
import { useLatestAnswer } from "./useLatestAnswer";

/** How long the previous entity may stand in for the selected one. */
export const PATIENCE_MS = 400;

export function useDetail(source: EntitySource, key: string, revision: number) {
  const { answer, error, retry } = useLatestAnswer({
    subject: key,
    version: revision,
    ask: () => source.call("detail", { key }),
  });
  const arrived = answer?.subject === key;
  const waiting = !arrived && error === null;

  const [overdue, setOverdue] = useState(false);
  useEffect(() => {
    if (!waiting) return setOverdue(false);
    const timer = setTimeout(() => setOverdue(true), PATIENCE_MS);
    return () => clearTimeout(timer);
  }, [waiting]);

  const slow = waiting && overdue;
  const shown = arrived || (waiting && !slow);
  return { detail: shown && answer ? answer.value : null, error, slow, retry };
}
