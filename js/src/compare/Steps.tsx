import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { formatCount } from "../common/format";
import { Icon } from "../common/Icon";
import { at, countBelow, countUpTo } from "../common/lists";
import { useVirtualRows, VirtualRows } from "../common/VirtualRows";
import type { EntitySource } from "../inspector/entity";
import { Inspector } from "../inspector/Inspector";
import { CallError } from "../inspector/parts/Notices";
import { cursorAfter } from "../ledger/keys";
import { Split } from "../shell/Split";
import type { ComparisonOutline, InspectorOp } from "../source/protocol";
import { type Ask, SIDES } from "./ask";
import { useLabels } from "./labels";
import { StepRow } from "./StepRow";
import { ColumnHead } from "./Totals";
import { usePages } from "./usePages";

const [ROW_PX, PARTING_PX] = [28, 22];
// How many rows stay in sight above a difference that is jumped to.
const LEAD_ROWS = 4;

/** The aligned rows, the way from one difference to the next, and the inspector. */
export function Steps({ ask, outline }: { ask: Ask; outline: ComparisonOutline }) {
  const labels = useLabels();
  const { differences, parting_step, counts, runs } = outline;
  const [parting] = differences;
  const grid = useRef<HTMLDivElement>(null);
  // `key` is set where the inspector shows something else than the cursor's record.
  const [cursor, setCursor] = useState<{ row: number; side: number; key?: string }>({
    row: parting ?? 0,
    side: 0,
  });
  const [isOpen, setOpen] = useState(false);
  const topFor = (row: number) =>
    Math.max(0, row - LEAD_ROWS) * ROW_PX + (row - LEAD_ROWS > (parting ?? 0) ? PARTING_PX : 0);
  const rows = useVirtualRows(grid, {
    count: outline.rows,
    estimateSize: (row) => ROW_PX + (row === parting ? PARTING_PX : 0),
    initialOffset: topFor(parting ?? 0),
  });
  const { startIndex = cursor.row, endIndex = cursor.row } = rows.range ?? {};
  const { rowAt, error, retry } = usePages(ask, outline.rows, startIndex, endIndex);

  // The cursor goes to the other side of a row that has only that.
  const records = rowAt(cursor.row)?.sides;
  const side = records && !records[cursor.side] ? 1 - cursor.side : cursor.side;
  const record = records?.[side];
  const inspected = useRef<{ side: number; key: string } | null>(null);
  if (!isOpen) inspected.current = null;
  else if (record) inspected.current = { side, key: cursor.key ?? record.key };
  const sources = useMemo(() => SIDES.map((each) => sourceOf(ask, outline, each)), []);

  // There is nothing to scroll until the rows have their height.
  useLayoutEffect(() => rows.scrollToOffset(topFor(cursor.row)), [rows.range !== null]);

  const previous = differences[countBelow(differences, cursor.row) - 1];
  const next = differences[countUpTo(differences, cursor.row)];

  function jump(row: number | undefined): void {
    if (row === undefined) return;
    setCursor({ row, side: cursor.side });
    rows.scrollToOffset(topFor(row));
  }

  function choose(row: number, side: number, key: string | undefined): void {
    setCursor({ row, side, key });
    setOpen(true);
    grid.current?.focus({ preventScroll: true });
  }

  function close(): void {
    setOpen(false);
    // After the render, since rows under the inspector cannot take the focus.
    requestAnimationFrame(() => grid.current?.focus({ preventScroll: true }));
  }

  function act(event: KeyboardEvent, actions: Record<string, (() => void) | false>): void {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  function onGridKey(event: KeyboardEvent): void {
    const row = cursorAfter(event.key, cursor.row, [startIndex, endIndex + 1], outline.rows);
    const open = () => choose(cursor.row, side, undefined);
    act(event, {
      [event.key]:
        row !== null &&
        (() => {
          setCursor({ row, side: cursor.side });
          rows.scrollToIndex(row);
        }),
      ArrowLeft: () => setCursor({ row: cursor.row, side: 0 }),
      ArrowRight: () => setCursor({ row: cursor.row, side: 1 }),
      Enter: open,
      " ": open,
      r: () => record?.spent && choose(cursor.row, side, record.spent.key),
    });
  }

  const stepper = (name: "previous" | "next", row: number | undefined) => (
    <button
      type="button"
      class="button"
      title={labels[name]}
      aria-label={labels[name]}
      aria-disabled={row === undefined}
      onClick={() => jump(row)}
    >
      <Icon name={name === "next" ? "down" : "up"} />
    </button>
  );

  return (
    <div
      class="compare-steps"
      onKeyDown={(event) =>
        act(event, { n: () => jump(next), p: () => jump(previous), Escape: isOpen && close })
      }
    >
      <div class="compare-bar">
        {parting_step === null ? (
          <b>{counts.length ? labels.sameCalls : labels.noCalls}</b>
        ) : (
          <button type="button" class="link" onClick={() => jump(parting)}>
            <Icon name="fork" />
            {labels.partAt(parting_step)}
          </button>
        )}
        <span class="compare-counts">
          {counts.map(({ change, count }) => (
            <span data-change={change}>
              <b aria-hidden="true" class="compare-mark" /> {formatCount(count)} {labels.change[change]}{" "}
            </span>
          ))}
        </span>
        {parting !== undefined && (
          <span class="compare-stepper">
            <span role="status">
              {labels.difference(countUpTo(differences, cursor.row), differences.length)}
            </span>
            {stepper("previous", previous)}
            {stepper("next", next)}
          </span>
        )}
      </div>
      {error !== null && <CallError message={error} onRetry={retry} />}
      <Split
        side={
          inspected.current && (
            <Inspector
              key={inspected.current.side}
              source={at(sources, inspected.current.side)}
              selected={inspected.current.key}
              revision={0}
              query=""
              onOpen={(key) => setCursor({ ...cursor, key })}
              onClose={close}
              onLoadAll={() => {}}
            />
          )
        }
      >
        <div class="compare-columns">
          <div class="compare-heads">
            {SIDES.map((each) => (
              <ColumnHead side={each} run={at(runs, each)} />
            ))}
          </div>
          <div
            ref={grid}
            class="compare-grid"
            role="grid"
            aria-label={labels.steps}
            aria-rowcount={outline.rows}
            aria-activedescendant={
              rows.getVirtualIndexes().includes(cursor.row) ? `compare-${cursor.row}-${side}` : undefined
            }
            tabIndex={0}
            onKeyDown={onGridKey}
          >
            <VirtualRows rows={rows}>
              {(index) => (
                <StepRow
                  index={index}
                  row={rowAt(index)}
                  isParting={index === parting}
                  cursor={index === cursor.row ? side : null}
                  isOpen={isOpen}
                  onChoose={(side, key) => choose(index, side, key)}
                />
              )}
            </VirtualRows>
          </div>
        </div>
      </Split>
    </div>
  );
}

function sourceOf(ask: Ask, { runs }: ComparisonOutline, side: number): EntitySource {
  return {
    current: { frame: { history: at(runs, side).history, report: null } },
    call: (op, args) => ask("inspect", { side, op: op as InspectorOp, args }) as Promise<never>,
  };
}
