import type { Detail } from "../../source/protocol";
import { useEntity } from "../entity";
import { useLatestAnswer } from "../useLatestAnswer";

/** An attempt's input, asked for again only after something that can change it or its comparison. */
export function useInput(detail: Detail, attempt: number | null) {
  const { source, key, revision } = useEntity();
  const attempts = detail.request?.attempts ?? [];
  // Until the model answers, the log may still add to what it is about to be sent.
  const isOpen = detail.status === "unfinished" && (attempts.at(-1)?.first_token ?? null) === null;
  // The number rises as earlier pages arrive.
  const number = detail.request?.number ?? detail.links.request?.number;
  const { whole } = source.current.frame.history;
  return useLatestAnswer({
    subject: String(attempt),
    version: [detail.start, detail.status, attempts.length, number, whole, isOpen && revision].join(),
    ask: () => source.call("input", { key, attempt }),
  });
}
