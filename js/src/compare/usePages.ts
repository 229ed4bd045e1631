import { useMemo } from "preact/hooks";
import { range } from "../common/lists";
import { useLatestAnswer } from "../inspector/useLatestAnswer";
import type { PairedRow } from "../source/protocol";
import type { Ask } from "./ask";

const PAGE = 50;
const MOST_PAGES = 40;

/** Holds the rows from `first` to `last` and some around them, with at most one call in flight. */
export function usePages(ask: Ask, total: number, first: number, last: number) {
  const pages = useMemo(() => new Map<number, PairedRow[]>(), []);
  const pageOf = (row: number) => Math.floor(Math.max(0, Math.min(row, total - 1)) / PAGE);
  const near = range(pageOf(first - PAGE / 2), pageOf(last + PAGE / 2) + 1);
  const { error, retry } = useLatestAnswer({
    subject: "rows",
    version: near.join(),
    async ask() {
      const lacking = near.filter((page) => !pages.has(page));
      const [from] = lacking;
      if (from === undefined) return;
      const count = (lacking.at(-1) ?? from) - from + 1;
      const rows = await ask("rows", { start: from * PAGE, count: count * PAGE });
      if (pages.size > MOST_PAGES) for (const page of pages.keys()) near.includes(page) || pages.delete(page);
      for (const at of range(0, count)) pages.set(from + at, rows.slice(at * PAGE, (at + 1) * PAGE));
    },
  });
  return { rowAt: (row: number) => pages.get(Math.floor(row / PAGE))?.[row % PAGE], error, retry };
}
