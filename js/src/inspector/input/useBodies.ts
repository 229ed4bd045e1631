import { useMemo } from "preact/hooks";
import type { Input, InputBody } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLatestAnswer } from "../useLatestAnswer";

const BATCH = 20;
const BATCHES_KEPT = 30;

/** The content of the messages from `first` to `last`, fetched in batches, those around `focus` first. */
export function useBodies({ attempt, parts }: Input, first: number, last: number, focus: number) {
  const { source, key } = useEntity();
  // An input that was fetched again keeps its bodies, unless its messages changed.
  const messages = useMemo(() => parts.map(({ chars, preview }) => chars + preview).join(), [parts]);
  const batches = useMemo(() => new Map<number, InputBody[]>(), [attempt, messages]);

  const batchOf = (index: number) => Math.floor(index / BATCH);
  const distance = (batch: number) => Math.abs(batch - batchOf(focus));
  const byDistance = (all: number[]) => all.sort((a, b) => distance(a) - distance(b));
  const from = batchOf(Math.max(0, first));
  const length = batchOf(Math.min(last, parts.length - 1)) - from + 1;
  const wanted = byDistance(Array.from({ length }, (_, at) => from + at)).find((at) => !batches.has(at));

  async function fetchBatch(batch: number) {
    if (batches.has(batch)) return;
    batches.set(
      batch,
      await source.call("input_bodies", { key, attempt, start: batch * BATCH, count: BATCH }),
    );
    for (const far of byDistance([...batches.keys()]).slice(BATCHES_KEPT)) batches.delete(far);
  }

  const { error, retry } = useLatestAnswer(
    wanted === undefined
      ? null
      : { subject: `${attempt} ${wanted}`, version: messages, ask: () => fetchBatch(wanted) },
  );
  return { bodyOf: (index: number) => batches.get(batchOf(index))?.[index % BATCH], error, retry };
}
