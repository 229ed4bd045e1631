import { CallLine } from "../common/CallLine";
import { formatCompact, formatCount } from "../common/format";
import { KindTag } from "../common/KindTag";
import { useCommonLabels } from "../common/labels";
import { withoutMarkdown } from "../common/prose";
import { StatusMark } from "../common/StatusMark";
import type { PairedRecord, PairedRow, Spent } from "../source/protocol";
import { SIDES } from "./ask";
import { contrastOf, readAlike } from "./contrast";
import { useAmount } from "./figures";
import { useLabels } from "./labels";

interface Props {
  index: number;
  /** Absent while it is on its way. */
  row: PairedRow | undefined;
  isParting: boolean;
  /** The side that has the cursor, if this row has it. */
  cursor: number | null;
  isOpen: boolean;
  onChoose(side: number, key: string): void;
}

export function StepRow({ index, row, isParting, cursor, isOpen, onChoose }: Props) {
  const labels = useLabels();
  const common = useCommonLabels();
  const [a, b] = SIDES.map((side) => {
    const record = row?.sides[side];
    return (
      <div
        id={`compare-${index}-${side}`}
        class="compare-cell"
        role="gridcell"
        aria-selected={isOpen && cursor === side}
        aria-label={row ? undefined : common.loading}
        data-side={side}
        data-cursor={cursor === side || undefined}
        data-key={record?.key}
        data-kind={record?.kind}
        data-status={record?.status}
        style={{ "--depth": Math.min(record?.depth ?? 0, 4) }}
        onClick={() => record && onChoose(side, record.key)}
      >
        {row && record && <Told record={record} row={row} />}
        {record?.spent && <Figures spent={record.spent} onOpen={(key) => onChoose(side, key)} />}
      </div>
    );
  });
  const words = row?.change && `${labels.step(row.step ?? 0)}, ${labels.change[row.change]}`;
  return (
    <div class="compare-row" role="row" aria-rowindex={index + 1} data-change={row?.change}>
      {isParting && (
        <div class="compare-parting" role="gridcell">
          {labels.partHere}
        </div>
      )}
      {a}
      <div class="compare-sign" role="gridcell" title={words ?? undefined} aria-label={words ?? undefined}>
        {row?.change && (
          <>
            <small>{row.step}</small>
            <b class="compare-mark" />
          </>
        )}
      </div>
      {b}
    </div>
  );
}

function Told({ record, row }: { record: PairedRecord; row: PairedRow }) {
  const labels = useLabels();
  const { kind, name, preview, summary, status } = record;
  const opposite = row.differs.includes("arguments") && row.sides.find((each) => each !== record)?.summary;
  const other =
    summary &&
    opposite &&
    readAlike(summary, opposite) &&
    labels.other(row.arguments.join(", ") || labels.arguments);
  return (
    <>
      <span class="compare-kind">
        <KindTag kind={kind} />
      </span>
      {summary ? (
        <CallLine name={name} summary={summary} query={opposite ? contrastOf(summary, opposite) : ""} />
      ) : (
        <span class="row-text">{withoutMarkdown(preview)}</span>
      )}
      {other && record === row.sides[1] && (
        <span class="compare-other" title={other}>
          {other}
        </span>
      )}
      <StatusMark status={status} />
    </>
  );
}

/** Of the request behind a record. A click opens its reply. */
function Figures({ spent, onOpen }: { spent: Spent; onOpen(key: string): void }) {
  const labels = useLabels();
  const { notRecorded } = useCommonLabels();
  const amountOf = useAmount();
  const input = spent.input_tokens;
  const output = spent.output_tokens && amountOf("output_tokens", spent.output_tokens);
  const usd = spent.usd && amountOf("cost_usd", spent.usd);
  if (input === null && !output && !usd) return null;
  const words = labels.spent(
    input === null ? notRecorded : formatCount(input),
    output?.words ?? notRecorded,
    usd?.words ?? notRecorded,
  );
  return (
    <button
      type="button"
      class="compare-spent"
      tabIndex={-1}
      title={words}
      aria-label={words}
      onMouseDown={(event) => event.preventDefault()}
      onClick={(event) => {
        event.stopPropagation();
        onOpen(spent.key);
      }}
    >
      <span class="compare-tokens">
        {input === null ? "–" : formatCompact(input)} → {output?.least ?? "–"}
      </span>
      {usd && <span class="compare-cost">{usd.least}</span>}
    </button>
  );
}
