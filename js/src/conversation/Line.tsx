import { KindTag } from "../common/KindTag";
import { RecordContent } from "../ledger/Content";
import { useBoard } from "../notes/context";
import { Marks } from "../notes/Marks";
import type { Row } from "../source/protocol";
import { useReader } from "./reader";

/** The attributes of an element that stands for a record, and opens it in the inspector. */
export function useChoice(key: string) {
  const { selected, select } = useReader();
  const { pen } = useBoard();
  return {
    "data-spanned": pen?.spanned.has(key) || undefined,
    tabIndex: -1,
    "data-stop": true,
    "data-key": key,
    "aria-current": key === selected || undefined,
    onClick({ target, currentTarget, detail, shiftKey }: MouseEvent): void {
      const control = (target as Element).closest("a, button");
      if (control && control !== currentTarget) return;
      if (pen && shiftKey && selected !== null && selected !== key) {
        getSelection()?.removeAllRanges();
        pen.extend(key);
        return;
      }
      // The end of a drag over some text is a click too.
      if (detail === 0 || !String(getSelection())) select(key);
    },
  };
}

/** A record as the ledger words it. */
export function Line({ row }: { row: Row }) {
  return (
    <button
      type="button"
      class="passage-line row-content"
      data-kind={row.kind}
      data-status={row.status}
      style={row.depth ? { "--depth": Math.min(row.depth, 5) } : undefined}
      {...useChoice(row.key)}
    >
      {!row.summary && row.preview_of !== "reasoning" && <KindTag kind={row.kind} />}
      <RecordContent row={row} query={useReader().query} />
      <Marks of={row.key} />
    </button>
  );
}
