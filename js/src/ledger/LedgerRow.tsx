import { useRef } from "preact/hooks";
import { useBranchLabels } from "../common/branchLabels";
import { Icon } from "../common/Icon";
import { KindTag } from "../common/KindTag";
import { Marks, useMarked } from "../notes/Marks";
import type { Fold, Row, Side } from "../source/protocol";
import { FoldedContent, RecordContent } from "./Content";
import { ForkMark } from "./ForkMark";
import { useLedgerLabels } from "./labels";
import { Points } from "./Points";
import { TurnLabel, useTurnName } from "./TurnLabel";
import { useKeptFocus } from "./useKeptFocus";

interface Props {
  row: Row;
  rowIndex: number;
  selected: string | null;
  isCursor: boolean;
  query: string;
  /** The choice of branch. */
  branch: string;
  /** Its turn label is shown at the ledger's top instead. */
  isPinned: boolean;
  /** Whether the session has any, so that a row without one stands out. */
  hasTimes: boolean;
  /** Of a sub-agent, where the ledger mixes agents. */
  agentName: string | null;
  onActivate(event: MouseEvent): void;
  onSelect(key: string): void;
  onFold(fold: Fold): void;
  onCross(side: Side): void;
}

export function LedgerRow({
  row,
  rowIndex,
  selected,
  isCursor,
  isPinned,
  hasTimes,
  query,
  branch,
  agentName,
  ...on
}: Props) {
  const labels = useLedgerLabels();
  const branches = useBranchLabels();
  const element = useRef<HTMLDivElement>(null);
  useKeptFocus(element, isCursor);
  const marked = useMarked(row.key);
  const turnFold = row.folds.find((fold) => fold.level === "turn");
  const callsFold = row.folds.find((fold) => fold.level === "calls");
  const turnName = useTurnName(row.turn);
  // Where another side goes on below, that side bears the mark.
  const fork = row.fork?.ends && row.fork.own.branch !== branch ? null : row.fork;
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the grid handles keys for all its rows
    <div
      ref={element}
      class="row"
      role="row"
      tabIndex={-1}
      aria-rowindex={rowIndex}
      aria-selected={row.folded ? undefined : row.key === selected}
      data-key={row.folded ? undefined : row.key}
      data-kind={row.folded ? "folded" : row.kind}
      data-status={row.folded ? undefined : row.status}
      data-only-calls={(row.preview_of === "calls" && !row.folded) || undefined}
      data-opens={row.opens_section || undefined}
      data-between={row.turn === null || undefined}
      data-inherited={row.inherited || undefined}
      data-abandoned={row.branch !== null || undefined}
      data-parts={fork?.ends === false || undefined}
      data-cursor={isCursor || undefined}
      data-pinned={isPinned || undefined}
      {...(row.folded ? {} : marked)}
      // With Shift it would select text.
      onMouseDown={(event) => event.shiftKey && event.preventDefault()}
      onClick={on.onActivate}
    >
      <div class="row-gutter" role="gridcell">
        {turnFold ? (
          <FoldButton class="row-turn" fold={turnFold} what={turnName} onFold={on.onFold}>
            <TurnLabel turn={row.turn} />
          </FoldButton>
        ) : (
          row.opens_section && (
            <span class="row-turn" title={turnName}>
              <TurnLabel turn={row.turn} />
            </span>
          )
        )}
        <Points points={row.points} more={row.more_points} selected={selected} onSelect={on.onSelect} />
        {!row.folded && <KindTag kind={row.kind} />}
      </div>
      <div
        class="row-content"
        role="gridcell"
        style={row.depth ? { "--depth": Math.min(row.depth, 5) } : undefined}
      >
        {callsFold && (
          <FoldButton class="row-calls" fold={callsFold} what={labels.calls} onFold={on.onFold} />
        )}
        {row.folded ? <FoldedContent folded={row.folded} /> : <RecordContent row={row} query={query} />}
        {row.inherited && row.opens_section && <span class="row-note">{labels.inherited}</span>}
        {row.branch !== null && row.opens_section && !fork && (
          <span class="row-note">{branches.name(row.branch)}</span>
        )}
        {hasTimes && !row.timed && !row.folded && <span class="row-note row-untimed">{labels.untimed}</span>}
        {agentName && (
          <span class="row-agent" title={agentName}>
            {agentName}
          </span>
        )}
        {!row.folded && <Marks of={row.key} />}
        {fork && <ForkMark fork={fork} onCross={on.onCross} />}
      </div>
    </div>
  );
}

interface FoldButtonProps {
  class: string;
  fold: Fold;
  what: string;
  onFold(fold: Fold): void;
  children?: preact.ComponentChildren;
}

function FoldButton({ fold, what, onFold, children, ...rest }: FoldButtonProps) {
  const labels = useLedgerLabels();
  const name = (fold.folded ? labels.unfold : labels.fold)(what);
  return (
    <button
      {...rest}
      type="button"
      tabIndex={-1}
      title={name}
      aria-label={name}
      aria-expanded={!fold.folded}
      onClick={(event) => {
        event.stopPropagation();
        onFold({ ...fold, folded: !fold.folded });
      }}
    >
      {children ?? <Icon name={fold.folded ? "right" : "down"} />}
    </button>
  );
}
