import { useImperativeHandle, useLayoutEffect, useRef } from "preact/hooks";
import { agentName } from "../common/format";
import { Icon } from "../common/Icon";
import { useKernelPhrase } from "../common/kernelPhrases";
import { useCommonLabels } from "../common/labels";
import type { ModeProps } from "../common/modes";
import { useBoard } from "../notes/context";
import type { Fold, Side } from "../source/protocol";
import { ROW_HEIGHT } from "./geometry";
import { cursorAfter, foldFor } from "./keys";
import { LedgerRow } from "./LedgerRow";
import { useLedgerLabels } from "./labels";
import { Points } from "./Points";
import { RunHeading } from "./RunHeading";
import { TurnLabel } from "./TurnLabel";
import { useLedger } from "./useLedger";

const OVERSCAN = 14;

interface Props extends ModeProps {
  onSelect(key: string): void;
  onFold(fold: Fold): void;
  onCross(side: Side): void;
  onLoadOlder(): void;
  onClearFilters(): void;
}

export function Ledger(props: Props) {
  const { frame, handle, isFiltered, isLoadingOlder, whyEmpty, ...on } = props;
  const labels = useLedgerLabels();
  const common = useCommonLabels();
  const phrase = useKernelPhrase();
  const { model, scroller } = useLedger(props);
  const { pen } = useBoard();
  const { rows, pinned } = model;
  const { selected, query, agent, branch } = frame.controls;
  const canLoadOlder = !frame.history.whole && !isLoadingOlder;

  useImperativeHandle(handle, () => ({
    viewport: () => model.viewport(),
    focus: () => {
      const row = scroller.current?.querySelector<HTMLElement>("[data-cursor]");
      (row ?? scroller.current)?.focus({ preventScroll: true });
    },
  }));

  // With the inspector open, the selection follows the keys, even to a row that has yet to arrive.
  const selectsOnArrival = useRef(false);
  // With Shift, a range from this record does.
  const extendsFrom = useRef<string | null>(null);
  useLayoutEffect(() => {
    const row = selectsOnArrival.current && model.cursor !== null ? rows.at(model.cursor) : undefined;
    if (!row) return;
    selectsOnArrival.current = false;
    if (row.folded || row.is_run_heading) return;
    if (extendsFrom.current) pen?.extend(row.key, extendsFrom.current);
    else on.onSelect(row.key);
  });

  function activate(index: number, extend = false): void {
    const row = rows.at(index);
    model.cursor = index;
    if (row?.folded) on.onFold({ ...row.folded.fold, folded: false });
    else if (row && pen && extend && selected !== null) pen.extend(row.key);
    else if (row && !row.is_run_heading) on.onSelect(row.key);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const to = cursorAfter(event.key, model.cursor, model.visible, rows.total);
    const row = model.cursor === null ? undefined : rows.at(model.cursor);
    const fold = row && foldFor(event.key, row);
    const isOnButton = event.target instanceof HTMLButtonElement;
    if (to !== null) {
      const paged = event.key.startsWith("Page") && model.cursor !== null ? to - model.cursor : 0;
      model.cursor = to;
      extendsFrom.current = pen && event.shiftKey ? (row?.key ?? selected) : null;
      selectsOnArrival.current = selected !== null || extendsFrom.current !== null;
      if (event.key === "End") model.goToEnd();
      else model.bringIntoSight(to, paged);
      if (to === 0 && canLoadOlder) on.onLoadOlder();
    } else if (fold) on.onFold(fold);
    else if (event.key === "Enter" && model.cursor !== null && !isOnButton) activate(model.cursor);
    else return;
    event.preventDefault();
  }

  function onScroll(): void {
    const element = scroller.current;
    if (element?.clientHeight && model.scrolled(element.scrollTop) && model.top < 1 && canLoadOlder)
      on.onLoadOlder();
  }

  const [first, end] = model.visible;
  const from = Math.max(0, first - OVERSCAN);
  const to = Math.min(rows.total, end + OVERSCAN);
  const offset = model.lead - (model.top - model.scrollTop);
  const extraRows = Number(model.hasHistoryRow);
  const topLabel = isFiltered ? labels.noEarlierMatch : labels.start;
  const olderLabel = isLoadingOlder ? labels.loadingOlder : labels.loadOlder;
  const rowsEnd = model.lead + rows.total * ROW_HEIGHT;
  const hasRoomBelow = model.isPlaced && rows.total > 0 && rowsEnd + 2 * ROW_HEIGHT <= model.height;
  const subAgents = agent === "all" ? frame.agents.filter((each) => each.parent !== null) : [];
  const names = new Map(subAgents.map((each) => [each.id, agentName(each, common.mainAgent)]));

  return (
    <div class="ledger">
      <div
        ref={scroller}
        class="ledger-scroller"
        role="grid"
        tabIndex={0}
        aria-label={labels.ledger}
        aria-rowcount={rows.total + extraRows}
        aria-busy={!model.isPlaced}
        onKeyDown={onKeyDown}
        onScroll={onScroll}
      >
        <div class="ledger-spacer" role="presentation" style={{ height: `${model.geometry.spacer}px` }}>
          {model.hasHistoryRow && from === 0 && (
            <div class="ledger-history" role="row" aria-rowindex={1}>
              <div role="gridcell">
                <button
                  type="button"
                  class="link"
                  aria-disabled={!canLoadOlder}
                  onClick={() => canLoadOlder && on.onLoadOlder()}
                >
                  {frame.history.whole ? topLabel : olderLabel}
                </button>
              </div>
            </div>
          )}
          <div class="ledger-rows" role="presentation" style={{ top: `${offset + from * ROW_HEIGHT}px` }}>
            {Array.from({ length: to - from }, (_, at) => {
              const index = from + at;
              const row = rows.at(index);
              if (row?.is_run_heading) {
                return (
                  <RunHeading
                    key={row.key}
                    run={row.run ?? ""}
                    rowIndex={index + 1 + extraRows}
                    isCursor={index === model.cursor}
                    agentName={names.get(row.agent) ?? null}
                  />
                );
              }
              return row ? (
                <LedgerRow
                  key={row.key}
                  row={row}
                  rowIndex={index + 1 + extraRows}
                  selected={selected}
                  isCursor={index === model.cursor}
                  query={query}
                  branch={branch}
                  agentName={names.get(row.agent) ?? null}
                  hasTimes={frame.has_times}
                  isPinned={row === pinned?.row}
                  onActivate={(event) => activate(index, event.shiftKey)}
                  onSelect={on.onSelect}
                  onFold={on.onFold}
                  onCross={on.onCross}
                />
              ) : (
                <div key={index} class="ledger-blank" />
              );
            })}
            {to === rows.total && rows.trailing.length > 0 && (
              <div class="ledger-trailing" role="row">
                <div role="gridcell">
                  <Points points={rows.trailing} more={0} selected={selected} onSelect={on.onSelect} />
                </div>
              </div>
            )}
          </div>
        </div>
      </div>
      {pinned && (
        <div class="ledger-pinned" aria-hidden="true">
          <div class="row-turn" style={{ translate: `0 ${-pinned.push}px` }}>
            <TurnLabel turn={pinned.row.turn} />
          </div>
        </div>
      )}
      {!model.isPlaced && <div class="ledger-cover">{common.loading}</div>}
      {model.isPlaced && !rows.total && (
        <div class="ledger-empty" role="status">
          {whyEmpty || (isFiltered ? labels.noMatch : labels.empty)}
          {isFiltered && !whyEmpty && (
            <button type="button" class="link" onClick={on.onClearFilters}>
              {labels.clearFilters}
            </button>
          )}
        </div>
      )}
      {isFiltered && selected !== null && hasRoomBelow && (
        <button
          type="button"
          class="link ledger-context"
          style={{ top: `${rowsEnd}px` }}
          title={labels.showInContextNote}
          onClick={() => {
            model.centresNext = true;
            on.onClearFilters();
          }}
        >
          {labels.showInContext}
        </button>
      )}
      {model.error ? (
        <div class="floating ledger-pill" role="alert">
          {phrase(model.error)}
          <button type="button" class="link" onClick={() => model.retry()}>
            {labels.retry}
          </button>
        </div>
      ) : (
        model.unseen > 0 && (
          <button type="button" class="floating ledger-pill" onClick={() => model.goToEnd()}>
            <Icon name="end" />
            {labels.newRecords(model.unseen)}
          </button>
        )
      )}
    </div>
  );
}
